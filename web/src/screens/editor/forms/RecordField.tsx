import { SegmentedControl, Stack } from "@mantine/core";
import { use, useState } from "react";

import { defineText } from "@/text";

import { type FieldProps, FormContext } from "./fieldProps";
import { ESSENTIALS, lookUp, VARIANTS } from "./hints";
import { asObject, type JsonObject, type Mistake, outside, unlessEmpty, without } from "./json";
import { FoldedMembers, Members, type MembersProps } from "./Members";
import { Mistakes } from "./Mistakes";
import { blank, type RecordShape } from "./shape";
import { useAlternative } from "./useAlternative";

const useText = defineText({
  more: ["More", "更多"],
  variant: ["Kind", "类型"],
  topic: ["Built-in topic", "内置主题"],
  kafka: ["Kafka", "Kafka"],
  dis: ["DIS", "DIS"],
  task: ["One task", "单个任务"],
  workflow: ["One workflow", "单个工作流"],
  all: ["All of", "全部满足"],
  any: ["Any of", "任一满足"],
});

/** A record with no more keys than this shows them all, and a larger one with no hint this many. */
const FEW = 4;

/** The server reports a missing key at its record, since a file has no place for it. A form has. */
function atMissingKey(shape: RecordShape, mistake: Mistake): Mistake {
  const key = /needs `(\w+)`$/.exec(mistake.message)?.[1];
  return key && mistake.path.length === 0 && shape.members.get(key)?.isRequired
    ? { ...mistake, path: [key] }
    : mistake;
}

export function RecordField({ shape, label, value, mistakes, onChange }: FieldProps<RecordShape>) {
  const props = {
    shape,
    value: asObject(value),
    mistakes: mistakes.map((mistake) => atMissingKey(shape, mistake)),
    onChange: (next: JsonObject) => onChange(unlessEmpty(next)),
  };
  const variants = VARIANTS[shape.name];
  return (
    <Stack gap="xs" role="group" aria-label={label}>
      {variants ? <Variants {...props} variants={variants} /> : <EssentialsFirst {...props} hidden={[]} />}
    </Stack>
  );
}

export function EssentialsFirst({ hidden, ...props }: MembersProps & { hidden: string[] }) {
  const { shape, value, mistakes } = props;
  // As it was at first, or a field would move while it is filled or emptied.
  const [given] = useState(() => Object.keys(value));
  const keys = [...shape.members.keys()].filter((key) => !hidden.includes(key));
  const essentials = ESSENTIALS[shape.name] ?? keys.slice(0, FEW);
  const first = keys.filter(
    (key) => essentials.includes(key) || given.includes(key) || shape.members.get(key)?.isRequired,
  );
  return (
    <>
      <Members {...props} keys={first} />
      <Mistakes mistakes={outside(mistakes, keys)} />
      <FoldedMembers {...props} title={useText().more} keys={keys.filter((key) => !first.includes(key))} />
    </>
  );
}

function Variants({ variants, ...props }: MembersProps & { variants: Record<string, string[]> }) {
  const { shape, value, onChange } = props;
  const [text, { readOnly }, names] = [useText(), use(FormContext), Object.keys(variants)];
  const detected = names.findLast((name) => (value[name] ?? null) !== null) ?? names[0] ?? "";
  const { choice, change, choose } = useAlternative(value, detected, onChange);
  const varying = Object.values(variants).flat();

  function begin(name: string, earlier: JsonObject = {}): JsonObject {
    const mark = shape.members.get(name)?.shape ?? { type: "text" };
    const own = Object.entries(earlier).filter(([key]) => variants[name]?.includes(key));
    return {
      [name]: mark.type === "list" ? [blank(mark.item)] : blank(mark),
      ...Object.fromEntries(own),
      ...without(value, varying),
    };
  }

  return (
    <>
      <SegmentedControl
        size="xs"
        aria-label={text.variant}
        readOnly={readOnly}
        data={names.map((name) => ({ value: name, label: lookUp<string>(text, name) ?? name }))}
        value={choice}
        onChange={(name) => choose(name, (earlier) => begin(name, earlier))}
      />
      <EssentialsFirst
        {...props}
        key={choice}
        hidden={varying.filter((key) => !variants[choice]?.includes(key) && !(key in value))}
        onChange={change}
      />
    </>
  );
}
