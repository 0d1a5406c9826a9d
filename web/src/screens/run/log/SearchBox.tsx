import { Group, Loader, Text, TextInput } from "@mantine/core";
import { ChevronDown, ChevronUp, Search as SearchIcon } from "lucide-react";

import { defineText } from "@/text";

import { IconButton } from "../IconButton";
import { LONGEST_SEARCH, type Search } from "./search";

const useText = defineText({
  search: ["Search the log", "搜索日志"],
  previous: ["Previous match", "上一个匹配"],
  next: ["Next match", "下一个匹配"],
  none: ["No match", "没有匹配"],
  failed: ["The search broke off", "搜索中断"],
  place: (number: string, count: string) => [`${number} of ${count}`, `${number} / ${count}`],
});

interface Props {
  words: string;
  search: Search;
  /** Which match is shown, from 0. */
  index: number;
  onWords: (words: string) => void;
  onStep: (step: 1 | -1) => void;
}

export function SearchBox({
  words,
  search: { pattern, matches, status, error },
  index,
  onWords,
  onStep,
}: Props) {
  const text = useText();
  const count = `${matches.length.toLocaleString("en")}${status === "done" ? "" : "+"}`;
  const place = matches.length > 0 && text.place((index + 1).toLocaleString("en"), count);
  return (
    <Group gap={4} wrap="nowrap">
      <TextInput
        type="search"
        size="xs"
        w={220}
        aria-label={text.search}
        placeholder={text.search}
        maxLength={LONGEST_SEARCH}
        leftSection={pattern && status === "searching" ? <Loader size={12} /> : <SearchIcon size={14} />}
        value={words}
        onChange={({ target }) => onWords(target.value)}
        onKeyDown={({ key, shiftKey, nativeEvent }) =>
          key === "Enter" && !nativeEvent.isComposing && onStep(shiftKey ? -1 : 1)
        }
      />
      {pattern && (
        <>
          <IconButton icon={ChevronUp} label={text.previous} disabled={!place} onClick={() => onStep(-1)} />
          <IconButton icon={ChevronDown} label={text.next} disabled={!place} onClick={() => onStep(1)} />
          <Text role="status" size="xs" c={error ? "red" : "dimmed"} style={{ whiteSpace: "nowrap" }}>
            {error ? text.failed : place || (status === "done" && text.none)}
          </Text>
        </>
      )}
    </Group>
  );
}
