import { SegmentedControl, Stack } from "@mantine/core";
import { use } from "react";

import { defineText } from "@/text";

import { type FieldProps, FormContext } from "./fieldProps";
import { lookUp, SHORT_KEYS } from "./hints";
import { asObject, isEmpty, isObject } from "./json";
import { RecordField } from "./RecordField";
import { fits, type RecordShape, type Shape, type ShapeOf } from "./shape";
import { useAlternative } from "./useAlternative";
import { ValueField } from "./ValueField";

const useText = defineText({
  formOf: (label: string) => [`Form of ${label}`, `${label}的形式`],
});

const useFormText = defineText({
  text: ["Text", "文本"],
  list: ["List", "列表"],
  map: ["By name", "键值对"],
  record: ["In detail", "详细"],
  ValueBounds: ["Range", "范围"],
  OutParameter: ["Output", "输出参数"],
});

/** A value that can be written in several ways. */
export function EitherField(props: FieldProps<ShapeOf<"either">>) {
  const long = props.shape.forms.find((form) => form.type === "record");
  const key = long && SHORT_KEYS[long.name];
  return long && key ? <ShortOrLong {...props} shape={long} shortKey={key} /> : <Forms {...props} />;
}

/** Shows the long form, and leaves a short one short for as long as that says everything. */
function ShortOrLong({
  shortKey,
  value,
  mistakes,
  onChange,
  ...props
}: FieldProps<RecordShape> & { shortKey: string }) {
  if (isObject(value)) return <RecordField {...props} {...{ value, mistakes, onChange }} />;
  return (
    <RecordField
      {...props}
      value={value === undefined || isEmpty(value) ? {} : { [shortKey]: value }}
      mistakes={mistakes.map(({ message }) => ({ path: [shortKey], message }))}
      onChange={(next) => {
        const long = asObject(next);
        onChange(Object.keys(long).every((key) => key === shortKey) ? long[shortKey] : long);
      }}
    />
  );
}

function Forms(props: FieldProps<ShapeOf<"either">>) {
  const { shape, label, value, onChange } = props;
  const [text, formText, { readOnly }] = [useText(), useFormText(), use(FormContext)];
  const detected = Math.max(
    0,
    shape.forms.findIndex((form) => fits(form, value)),
  );
  const { choice, change, choose } = useAlternative(value, detected, onChange);
  const nameOf = (form: Shape) =>
    (form.type === "record" && lookUp<string>(formText, form.name)) ||
    (lookUp<string>(formText, form.type) ?? form.type);
  return (
    <Stack gap={6}>
      <SegmentedControl
        size="xs"
        style={{ alignSelf: "start" }}
        aria-label={text.formOf(label)}
        readOnly={readOnly}
        data={shape.forms.map((form, index) => ({ value: String(index), label: nameOf(form) }))}
        value={String(choice)}
        onChange={(index) => choose(Number(index), (earlier) => earlier)}
      />
      <ValueField
        {...props}
        key={choice}
        shape={shape.forms[choice] ?? { type: "any" }}
        value={value === "" ? undefined : value}
        onChange={change}
      />
    </Stack>
  );
}
