import { Autocomplete, TagsInput, Textarea, TextInput } from "@mantine/core";
import { useState } from "react";

import { useWorkspace } from "@/app/session";
import { CodeEditor } from "@/ui/CodeEditor";

import type { FieldProps } from "./fieldProps";
import { EXAMPLES, LANGUAGES, lookUp, PROSE } from "./hints";
import { asList, textOf, unlessEmpty } from "./json";
import { sourceOf } from "./names";
import { useInput } from "./useInput";
import { useNames } from "./useNames";

const SUGGESTIONS = 50;

export function TextField(props: FieldProps) {
  const { place, label, value, usual, onChange } = props;
  const [input, text] = [useInput(props), textOf(value)];
  const change = (next: string) => onChange(unlessEmpty(next));
  // An input of one line would drop the line breaks.
  const [hasLines, setHasLines] = useState(false);
  if (text.includes("\n") && !hasLines) setHasLines(true);

  const language = lookUp(LANGUAGES, place);
  const placeholder = usual ?? lookUp(EXAMPLES, place);
  if (language)
    return (
      <CodeEditor
        {...{ label, language, value: text, readOnly: input.readOnly, isInvalid: input.error }}
        minLines={/^Task\.|query$|script$/.test(place) ? 8 : 2}
        onChange={change}
      />
    );
  if (sourceOf(place)) return <NameField {...props} />;
  const Control = hasLines || lookUp(PROSE, place) ? GrowingInput : TextInput;
  return (
    <Control
      {...input}
      placeholder={placeholder}
      value={text}
      onChange={({ target }: Typed) => change(target.value)}
    />
  );
}

interface Typed {
  target: { value: string };
}

const GrowingInput = Textarea.withProps({ autosize: true, minRows: 1, maxRows: 10 });

function NameField(props: FieldProps) {
  const { place, siblings, value, usual, onChange } = props;
  const [isOpen, setOpen] = useState(false);
  const { timezone } = useWorkspace();
  return (
    <Autocomplete
      {...useInput(props)}
      data={useNames(place, siblings, isOpen)}
      limit={SUGGESTIONS}
      placeholder={place === "Workflow.timezone" ? timezone : usual}
      value={textOf(value)}
      onChange={(next) => onChange(unlessEmpty(next))}
      onFocus={() => setOpen(true)}
      onBlur={() => setOpen(false)}
    />
  );
}

export function NamesField(props: FieldProps) {
  const { place, siblings, value, onChange } = props;
  const [isOpen, setOpen] = useState(false);
  return (
    <TagsInput
      {...useInput(props)}
      data={useNames(place, siblings, isOpen)}
      limit={SUGGESTIONS}
      splitChars={[]}
      isDuplicate={(name, names) => names.includes(name)}
      value={asList(value).map(textOf)}
      onChange={(next) => onChange(unlessEmpty(next))}
      onFocus={() => setOpen(true)}
      onBlur={() => setOpen(false)}
    />
  );
}
