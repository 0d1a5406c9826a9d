import { useDebouncedValue } from "@mantine/hooks";
import { useEffect, useMemo, useState } from "react";

import { send } from "@/api/client";
import { chunksOf, throttled } from "@/api/streams";

import { withoutEscapes } from "./ansi";
import { append, linesOf, NEWLINE, NOTHING, type Piece, slice, textOf } from "./bytes";

const TYPING_MS = 250;
const MOST_MATCHES = 1_000_000;
/** A longer line is searched in parts, which overlap by more than the longest text to look for. */
const LONGEST_LINE = 64 * 1024;
export const LONGEST_SEARCH = 200;
const OVERLAP = 4 * LONGEST_SEARCH;

export interface Search {
  /** Missing while there is nothing to look for. */
  pattern?: RegExp;
  /** The first byte of each line that matches. It grows while the search goes on. */
  matches: number[];
  status: "searching" | "done" | "full";
  error?: Error;
}

/** Streams the whole log past the words, whatever their case, and keeps none of it. A new `round` looks again. */
export function useSearch(url: string, typed: string, round: number): Search {
  const [words] = useDebouncedValue(typed, TYPING_MS);
  const pattern = useMemo(
    () => (words ? new RegExp(words.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "gi") : undefined),
    [words],
  );
  const [search, setSearch] = useState<Search>();
  useEffect(() => {
    if (!pattern) return;
    const work = new AbortController();
    const found: Search = { pattern, matches: [], status: "searching" };
    const publish = throttled(() => work.signal.aborted || setSearch({ ...found }));
    const scan = async () => {
      for await (const piece of wholeLines(await send(url, { signal: work.signal }))) {
        collect(piece, pattern, found.matches);
        if (found.matches.length >= MOST_MATCHES) return "full";
        publish();
      }
      return "done";
    };
    scan()
      .then(
        (status) => Object.assign(found, { status }),
        (error: Error) => Object.assign(found, { status: "done", error }),
      )
      .finally(publish);
    return () => work.abort();
  }, [url, pattern, round]);
  return search && search.pattern === pattern ? search : { pattern, matches: [], status: "searching" };
}

function collect(piece: Piece, pattern: RegExp, matches: number[]): void {
  const isMatch = (text: string) => withoutEscapes(text).search(pattern) >= 0;
  if (!isMatch(textOf(piece))) return;
  for (const line of linesOf(piece)) if (isMatch(line.text)) matches.push(line.start);
}

async function* wholeLines(response: Response): AsyncGenerator<Piece> {
  let rest = NOTHING;
  for await (const chunk of chunksOf(response)) {
    rest = append(rest, chunk);
    const end = rest.bytes.lastIndexOf(NEWLINE) + 1;
    yield slice(rest, 0, end);
    for (
      rest = slice(rest, end);
      rest.bytes.length > LONGEST_LINE;
      rest = slice(rest, LONGEST_LINE - OVERLAP)
    )
      yield slice(rest, 0, LONGEST_LINE);
  }
  yield rest;
}
