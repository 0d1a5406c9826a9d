import type { Diagnostic } from "@codemirror/lint";
import type { Text } from "@codemirror/state";

import type { Schemas } from "@/api/client";

export type Remark = Schemas["Remark"] & { severity: "error" | "warning" };

export function remarksOf({ errors, warnings }: Pick<Schemas["Check"], "errors" | "warnings">): Remark[] {
  return [
    ...errors.map((remark) => ({ ...remark, severity: "error" as const })),
    ...warnings.map((remark) => ({ ...remark, severity: "warning" as const })),
  ];
}

/** Marks the word that it points at. The server counts characters, and the editor UTF-16 units. */
export function place(text: Text, { line, column, message, severity }: Remark): Diagnostic {
  const found = text.line(Math.min(Math.max(line, 1), text.lines));
  const offset = Array.from(found.text)
    .slice(0, Math.max(column - 1, 0))
    .join("").length;
  const word = /^.[^\s:,\]}]*/u.exec(found.text.slice(offset))?.[0] ?? "";
  return { from: found.from + offset, to: found.from + offset + word.length, message, severity };
}
