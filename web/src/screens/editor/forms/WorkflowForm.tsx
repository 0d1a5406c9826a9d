import { Stack } from "@mantine/core";

import { defineText } from "@/text";
import { Loaded } from "@/ui/Loaded";

import { FormContext } from "./fieldProps";
import { asObject, type JsonObject, type Mistake, outside } from "./json";
import { FoldedMembers, Members } from "./Members";
import { Mistakes } from "./Mistakes";
import { type Shapes, useShapes } from "./shape";
import { Trigger } from "./Trigger";

const useText = defineText({
  values: ["Parameters and precedence", "参数与取值顺序"],
  runs: ["Runs and limits", "运行与限制"],
  alerts: ["Alerts and deadline", "告警与截止时间"],
  defaults: ["Task settings", "任务设置"],
  sharing: ["Sharing", "共享"],
  rest: ["Other settings", "其他设置"],
});

const SECTIONS = {
  values: ["params", "precedence"],
  runs: ["overlap", "max_active_runs", "timeout", "priority", "run_as"],
  alerts: ["alerts", "deadline", "warn_after"],
  defaults: ["defaults"],
  sharing: ["share", "share_read_only"],
};

const FIRST = ["description", "owner"];
const TRIGGER = ["schedule", "on_event", "timezone"];

interface Props {
  workflow: JsonObject;
  mistakes: Mistake[];
  readOnly: boolean;
  onChange: (workflow: JsonObject) => void;
}

/** All of a workflow but its name and tasks. */
export function WorkflowForm(props: Props) {
  return (
    <FormContext value={{ readOnly: props.readOnly, taskNames: Object.keys(asObject(props.workflow.tasks)) }}>
      <Loaded query={useShapes()}>{(shapes) => <Fields {...props} shapes={shapes} />}</Loaded>
    </FormContext>
  );
}

function Fields({ workflow, mistakes, onChange, shapes }: Props & { shapes: Shapes }) {
  const text = useText();
  const keys = [...shapes.workflow.members.keys()].filter(
    (key) => !["name", "workspace", "tasks"].includes(key),
  );
  const placed = [...FIRST, ...TRIGGER, ...Object.values(SECTIONS).flat()];
  const record = { shape: shapes.workflow, value: workflow, mistakes, onChange };
  return (
    <Stack gap="xs">
      <Mistakes mistakes={outside(mistakes, keys)} />
      <Members {...record} keys={FIRST} />
      <Trigger {...record} schedule={shapes.schedule} />
      {(["values", "runs", "alerts", "defaults", "sharing"] as const).map((name) => (
        <FoldedMembers {...record} key={name} isSection title={text[name]} keys={SECTIONS[name]} />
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
