import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { EditorView } from "@codemirror/view";
import { tags } from "@lezer/highlight";

const ink = (name: string) => `light-dark(var(--mantine-color-${name}-9), var(--mantine-color-${name}-3))`;
const text = "var(--mantine-color-text)";
const dimmed = "var(--mantine-color-dimmed)";
const raised = { background: "var(--mantine-color-body)", color: text, border: "1px solid var(--line)" };

/** CodeMirror in the console's colours, which follow light and dark by themselves. */
export const codeStyle = [
  EditorView.theme({
    "&": { fontSize: "13px", color: text, height: "100%", maxHeight: "inherit" },
    "&.cm-focused": { outline: "none" },
    "& .cm-scroller": { fontFamily: "var(--mantine-font-family-monospace)", lineHeight: "1.55" },
    "& .cm-content": { caretColor: text, padding: "6px 0", minHeight: "var(--code-height)" },
    "& .cm-line": { padding: "0 8px" },
    "& .cm-gutters": { background: "var(--mantine-color-default)", color: dimmed, border: "none" },
    "& .cm-placeholder": { color: "var(--mantine-color-placeholder)" },
    "& .cm-tooltip": { ...raised, borderRadius: "4px" },
    "& .cm-panels": raised,
    "& .cm-panels .cm-button, & .cm-panels .cm-textfield": raised,
  }),
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: [tags.keyword, tags.operatorKeyword], color: ink("grape") },
      { tag: [tags.propertyName, tags.typeName, tags.standard(tags.name)], color: ink("blue") },
      { tag: [tags.string, tags.special(tags.string)], color: ink("teal") },
      { tag: [tags.number, tags.bool, tags.null, tags.definition(tags.variableName)], color: ink("red") },
      { tag: [tags.comment, tags.meta], color: dimmed },
    ]),
  ),
];
