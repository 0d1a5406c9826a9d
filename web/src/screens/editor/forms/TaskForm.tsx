import { Stack } from "@mantine/core";

import { type Kind, useKindText } from "@/graph/kinds";
import { defineText } from "@/text";
import { Loaded } from "@/ui/Loaded";

import { FormContext } from "./fieldProps";
import { lookUp } from "./hints";
import { asObject, below, type JsonObject, type Mistake, outside, withKey } from "./json";
import { FoldedMembers, Members } from "./Members";
import { Mistakes } from "./Mistakes";
import { blank, type Shapes, useShapes } from "./shape";
import { ValueField } from "./ValueField";

const useText = defineText({
  values: ["Parameters and outputs", "参数与输出"],
  failure: ["Retries and timeouts", "重试与超时"],
  placement: ["Where it runs", "运行环境"],
  rest: ["Other settings", "其他设置"],
});

const SECTIONS = {
  values: ["params", "env", "passes_on"],
  failure: [
    "retries",
    "retry_delay",
    "timeout",
    "warn_after",
    "on_failure",
    "retry_backoff",
    "retry_on",
    "on_lost",
  ],
  placement: ["worker_group", "pool", "priority", "environment", "resources", "cpu", "memory"],
};

const ENGINE_KINDS = ["dummy", "sleep", "approval", "switch", "condition", "workflow", "foreach", "depends"];
const FOR_WORKERS = ["env", "retry_on", "on_lost", "fail_fast", "until", ...SECTIONS.placement];

interface Props {
  task: JsonObject;
  kind: Kind;
  taskNames: string[];
  /** The workflow's, which empty fields show. */
  defaults?: JsonObject;
  mistakes: Mistake[];
  readOnly: boolean;
  onChange: (task: JsonObject) => void;
}

/** All of a task but its name and edges. Give each task's form its own `key`. */
export function TaskForm(props: Props) {
  return (
    <FormContext value={{ readOnly: props.readOnly, taskNames: props.taskNames }}>
      <Loaded query={useShapes()}>
        {(shapes) => <Fields key={props.kind} {...props} shapes={shapes} />}
      </Loaded>
    </FormContext>
  );
}

function Fields({ task, kind, defaults = {}, mistakes, onChange, shapes }: Props & { shapes: Shapes }) {
  const [text, kindText] = [useText(), useKindText()];
  const work = shapes.task.members.get(kind)?.shape;
  const { kafka, dis } = asObject(task.publish);
  const isEngines = ENGINE_KINDS.includes(kind) || (kind === "publish" && !kafka && !dis);
  const hidden = [
    "after",
    "position",
    ...shapes.kinds,
    ...(isEngines ? FOR_WORKERS.filter((key) => !(key in task)) : []),
  ];
  const keys = [...shapes.task.members.keys()].filter((key) => !hidden.includes(key));
  const placed = ["description", ...Object.values(SECTIONS).flat()];
  const inherited = isEngines ? { on_failure: defaults.on_failure ?? null } : defaults;
  const record = { shape: shapes.task, value: task, inherited, mistakes, onChange };
  // Without its key the task would be of another kind.
  const keepKind = (next: JsonObject) =>
    onChange(work && !(kind in next) ? withKey(task, kind, blank(work)) : next);

  return (
    <Stack gap="xs">
      <Mistakes mistakes={outside(mistakes, [kind, ...keys])} />
      {work?.type === "record" || work?.type === "either" ? (
        <ValueField
          {...{ shape: work, place: `Task.${kind}`, value: task[kind], mistakes: below(mistakes, kind) }}
          label={lookUp<string>(kindText, kind) ?? kind}
          onChange={(next) => keepKind(withKey(task, kind, next))}
        />
      ) : (
        <Members {...record} keys={[kind]} onChange={keepKind} />
      )}
      <Members {...record} keys={["description"]} />
      {(["values", "failure", "placement"] as const).map((name) => (
        <FoldedMembers
          {...record}
          key={name}
          isSection
          title={text[name]}
          keys={SECTIONS[name].filter((key) => keys.includes(key))}
        />
      ))}
      <FoldedMembers
        {...record}
        isSection
        title={text.rest}
        keys={keys.filter((key) => !placed.includes(key))}
      />
    </Stack>
  );
}
