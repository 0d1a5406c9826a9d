// Where the caret is, going by indentation, since a file that is being typed seldom parses.

import type { Text } from "@codemirror/state";

export interface Caret {
  /** The keys down to the map that it is in, or to the value that it is at. Lists add none. */
  keys: string[];
  isAtKey: boolean;
  /** What is typed of the word so far. */
  word: string;
}

const INDENT = /^(?: |- )*/;
const KEY = /^("[^"]*"|'[^']*'|[^\s#].*?):(?: +(.*))?$/;
const TOKENS = /"[^"]*"?|'[^']*'?|[$#]\{[^}]*\}?|: +|[[\]{},]|[^"'[\]{},:$#]+|./g;

const indentOf = (line: string) => INDENT.exec(line)?.[0].length ?? 0;
const unquoted = (key: string) => key.trim().replace(/^(["'])(.*)\1$/, "$2");

/** Nothing within a block of text, such as a script. */
function keysAbove(text: Text, line: number, indent: number): string[] | undefined {
  const keys: string[] = [];
  for (let number = line - 1; number > 0 && indent > 0; number--) {
    const above = text.line(number).text;
    if (indentOf(above) >= indent) continue;
    const [, key, value = ""] = KEY.exec(above.slice(indentOf(above))) ?? [];
    if (key === undefined) continue;
    if (/^[|>]/.test(value)) return undefined;
    keys.unshift(unquoted(key));
    indent = indentOf(above);
  }
  return keys;
}

export function caretAt(text: Text, position: number): Caret | undefined {
  const line = text.lineAt(position);
  const before = line.text.slice(0, position - line.from);
  const above = keysAbove(text, line.number, indentOf(before));
  if (!above) return undefined;

  // The line itself, then each bracket that is open in it.
  const open: { bracket: string; key?: string }[] = [{ bracket: "{" }];
  let word = "";
  for (const [token] of before.slice(indentOf(before)).matchAll(TOKENS)) {
    const inner = open.at(-1) ?? { bracket: "{" };
    const isInBrackets = open.length > 1;
    if (token.startsWith(": ") && inner.key === undefined) inner.key = unquoted(word);
    else if ((token === "{" || token === "[") && !word.trim()) open.push({ bracket: token });
    else if ((token === "}" || token === "]") && isInBrackets) open.pop();
    else if (token === "," && isInBrackets) inner.key = undefined;
    else {
      word += token;
      continue;
    }
    word = "";
  }
  const inner = open.at(-1);
  return {
    keys: [...above, ...open.flatMap(({ key }) => key ?? [])],
    isAtKey: inner?.bracket === "{" && inner.key === undefined,
    word: word.trimStart(),
  };
}
