import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { python } from "@codemirror/lang-python";
import { sql } from "@codemirror/lang-sql";
import { yaml } from "@codemirror/lang-yaml";
import { bracketMatching, StreamLanguage } from "@codemirror/language";
import { shell } from "@codemirror/legacy-modes/mode/shell";
import { searchKeymap } from "@codemirror/search";
import { Compartment, EditorState, type Extension, Transaction } from "@codemirror/state";
import { EditorView, keymap, lineNumbers, placeholder as showWhileEmpty } from "@codemirror/view";
import { type RefObject, useEffect, useEffectEvent, useLayoutEffect, useRef } from "react";

import { nonce } from "@/app/nonce";

import classes from "./CodeEditor.module.css";
import { codeStyle } from "./codeStyle";

const LANGUAGES = {
  shell: StreamLanguage.define(shell),
  python: python(),
  sql: sql(),
  yaml: yaml(),
  text: [],
};

export type Language = keyof typeof LANGUAGES;

interface Props {
  value: string;
  onChange?: (value: string) => void;
  /** Its name for screen readers. */
  label: string;
  language?: Language;
  readOnly?: boolean;
  isInvalid?: boolean;
  placeholder?: string;
  /** Without one, it grows with its text from `minLines` to `maxLines`. */
  height?: string | number;
  minLines?: number;
  maxLines?: number;
  /** Must keep its identity between renders. */
  extensions?: Extension;
  viewRef?: RefObject<EditorView | null>;
}

const settings = new Compartment();

/** Left to itself, Chromium keeps the colour of what is typed over in a style attribute, which the CSP refuses. */
const typeOverSelection = EditorView.domEventHandlers({
  beforeinput({ inputType, data }, view) {
    const { anchorNode, anchorOffset, focusNode, focusOffset, isCollapsed } = getSelection() ?? {};
    if (inputType !== "insertText" || data === null || isCollapsed || view.state.readOnly) return false;
    // The editor may not have heard of the selection yet.
    if (view.state.selection.main.empty && anchorNode && focusNode)
      view.dispatch({
        selection: {
          anchor: view.posAtDOM(anchorNode, anchorOffset),
          head: view.posAtDOM(focusNode, focusOffset),
        },
      });
    view.dispatch(view.state.replaceSelection(data), { userEvent: "input.type", scrollIntoView: true });
    return true;
  },
});

/** Replaces only what differs, so that the caret and the scroll position stay. */
function replaceText(view: EditorView, value: string): void {
  const [old, next] = [view.state.doc.toString(), view.state.toText(value).toString()];
  if (old === next) return;
  const shorter = Math.min(old.length, next.length);
  let [head, tail] = [0, 0];
  while (head < shorter && old[head] === next[head]) head++;
  while (tail < shorter - head && old.at(-1 - tail) === next.at(-1 - tail)) tail++;
  view.dispatch({
    changes: { from: head, to: old.length - tail, insert: next.slice(head, next.length - tail) },
    annotations: [Transaction.remote.of(true), Transaction.addToHistory.of(false)],
  });
}

export function CodeEditor(props: Props) {
  const { value, label, language = "text", readOnly = false, isInvalid, placeholder, extensions } = props;
  const { height, minLines = 4, maxLines = 24, viewRef } = props;
  const frame = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  /** What was typed and has yet to come back as `value`, which may lag behind the keys. */
  const sent = useRef<string[]>([]);
  const typed = useEffectEvent((text: string) => {
    sent.current = [...sent.current.slice(-15), text];
    props.onChange?.(text);
  });

  useLayoutEffect(() => {
    const made = new EditorView({
      parent: frame.current ?? undefined,
      extensions: [
        EditorView.cspNonce.of(nonce),
        settings.of([]),
        codeStyle,
        lineNumbers(),
        history(),
        typeOverSelection,
        bracketMatching(),
        keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap]),
        EditorView.updateListener.of(({ transactions, state }) => {
          if (transactions.some((each) => each.docChanged && !each.annotation(Transaction.remote)))
            typed(state.doc.toString());
        }),
      ],
    });
    view.current = made;
    if (viewRef) viewRef.current = made;
    return () => made.destroy();
  }, [viewRef]);

  useLayoutEffect(() => {
    const echo = sent.current.lastIndexOf(value);
    sent.current = echo < 0 ? [] : sent.current.slice(echo + 1);
    if (echo < 0 && view.current) replaceText(view.current, value);
  }, [value]);

  useEffect(() => {
    view.current?.dispatch({
      effects: settings.reconfigure([
        LANGUAGES[language],
        EditorState.readOnly.of(readOnly),
        EditorView.contentAttributes.of({ "aria-label": label, "aria-invalid": String(Boolean(isInvalid)) }),
        placeholder ? showWhileEmpty(placeholder) : [],
        extensions ?? [],
      ]),
    });
  }, [language, readOnly, label, isInvalid, placeholder, extensions]);

  const lines = (count: number) => `${count * 20 + 12}px`;
  const size = height ? { height } : { maxHeight: lines(maxLines), "--code-height": lines(minLines) };
  return <div ref={frame} className={classes.frame} data-invalid={isInvalid || undefined} style={size} />;
}
