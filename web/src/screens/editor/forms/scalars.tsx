import { Autocomplete, MultiSelect, NumberInput, Select, Text, TextInput } from "@mantine/core";
import { useState } from "react";

import { defineText } from "@/text";

import type { FieldProps } from "./fieldProps";
import { asList, type Json, textOf, unlessEmpty } from "./json";
import type { Option, ShapeOf } from "./shape";
import { useInput } from "./useInput";
import { useValueLabel } from "./valueLabels";

const useText = defineText({ clear: ["Clear", "清除"], text: ["text", "文本"] });

export function NumberField(props: FieldProps<ShapeOf<"number">>) {
  const { shape, value, usual, onChange } = props;
  return (
    <NumberInput
      {...useInput(props)}
      {...{ min: shape.min, max: shape.max, allowDecimal: !shape.isWhole, placeholder: usual }}
      clampBehavior="none"
      hideControls
      value={typeof value === "number" ? value : textOf(value)}
      onChange={(next) => next !== (value ?? "") && onChange(unlessEmpty(next))}
    />
  );
}

export function DurationField(props: FieldProps) {
  const text = textOf(props.value);
  const number = /^\d+$/.test(text);
  return (
    <Autocomplete
      {...useInput(props)}
      data={
        number
          ? ["s", "m", "h", "d"].map((unit) => text + unit)
          : text
            ? []
            : ["30s", "5m", "30m", "1h", "1d"]
      }
      placeholder={props.usual}
      value={text}
      onChange={(next) => props.onChange(unlessEmpty(next))}
    />
  );
}

/** A word that the schema lacks is still shown, so that it can be seen and removed. */
function useOptions({ place, value }: FieldProps, options: Option[]) {
  const label = useValueLabel(place);
  const words = new Set([
    ...options.map((option) => option.value),
    ...asList(unlessEmpty(value)).map(textOf),
  ]);
  return [...words].map((word) => ({ value: word, label: label(word) }));
}

export function ChoiceField(props: FieldProps<ShapeOf<"choice">>) {
  const { shape, place, value, usual, onChange } = props;
  const label = useValueLabel(place);
  return (
    <Select
      {...useInput(props)}
      data={useOptions(props, shape.options)}
      placeholder={usual && label(usual)}
      clearable
      clearButtonProps={{ "aria-label": useText().clear }}
      value={textOf(value) || null}
      onChange={(next) => onChange(next ?? undefined)}
    />
  );
}

export function ChoicesField({ options, ...props }: FieldProps & { options: Option[] }) {
  return (
    <MultiSelect
      {...useInput(props)}
      data={useOptions(props, options)}
      value={asList(props.value).map(textOf)}
      onChange={(next) => props.onChange(unlessEmpty(next))}
    />
  );
}

/** Not a switch, since no value is a third state: a task then follows its workflow's defaults. */
export function FlagField({ onChange, ...props }: FieldProps) {
  return (
    <ChoiceField
      {...props}
      shape={{ type: "choice", options: [{ value: "true" }, { value: "false" }] }}
      onChange={(next) => onChange(next === undefined ? undefined : next === "true")}
    />
  );
}

function jsonOrText(text: string): Json {
  try {
    return JSON.parse(text) as Json;
  } catch {
    return text;
  }
}

/** Takes JSON, and anything else as text. */
export function AnyField(props: FieldProps) {
  const { value = "", onChange } = props;
  const [typed, setTyped] = useState("");
  const [json, text] = [JSON.stringify(value), useText()];
  const written = typeof value === "string" && jsonOrText(value) === value ? value : json;
  return (
    <TextInput
      {...useInput(props)}
      rightSectionWidth={44}
      rightSection={<Text size="xs">{typeof value === "string" ? text.text : "JSON"}</Text>}
      value={JSON.stringify(jsonOrText(typed)) === json ? typed : written}
      onChange={({ target }) => {
        setTyped(target.value);
        onChange(jsonOrText(target.value));
      }}
    />
  );
}
