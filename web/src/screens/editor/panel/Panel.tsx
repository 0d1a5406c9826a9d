import { Anchor, Breadcrumbs, Group, SegmentedControl, Text } from "@mantine/core";
import { Copy, Trash2 } from "lucide-react";
import { type Dispatch, lazy, type SetStateAction, Suspense } from "react";

import { kindOf, useKindText } from "@/graph/kinds";
import { defineText, useCommonText } from "@/text";
import { useConfirm } from "@/ui/confirm";
import { Waiting } from "@/ui/Loaded";

import classes from "../Editor.module.css";
import type { JsonObject, Mistake } from "../forms/json";
import { tasksOf } from "../model/graph";
import { Tool } from "../Tool";
import type { Editing } from "../useEditing";
import { TaskSheet } from "./TaskSheet";
import { WorkflowSheet } from "./WorkflowSheet";

const YamlView = lazy(async () => ({ default: (await import("../yaml/YamlView")).YamlView }));

const useText = defineText({
  settings: ["Settings", "设置"],
  form: ["Form", "表单"],
  duplicate: ["Duplicate the task", "复制任务"],
  delete: ["Delete the task", "删除任务"],
  question: ["Discard the text that could not be read?", "放弃无法解析的 YAML？"],
  consequence: [
    "It has a mistake, so what you have typed since then will be lost.",
    "YAML 中有错误，自上次能够解析以来输入的内容将会丢失。",
  ],
  leave: ["Go to the form", "切换到表单"],
});

/** `unreadYaml` has text that is not in the draft: it is being read, or cannot be. */
export type View = "form" | "yaml" | "unreadYaml";

interface Props {
  workflow: JsonObject;
  errors: Mistake[];
  asksName: boolean;
  nameError: string | undefined;
  view: View;
  onView: Dispatch<SetStateAction<View>>;
  editing: Editing;
  readOnly: boolean;
}

/** The settings of the selected task, else those of the workflow, or all of it as YAML. */
export function Panel({ asksName, nameError, view, onView, ...sheet }: Props) {
  const [text, common, kinds, confirm] = [useText(), useCommonText(), useKindText(), useConfirm()];
  const { workflow, editing, readOnly } = sheet;
  const tasks = tasksOf(workflow);
  const selected = [...editing.selection.tasks].filter((name) => tasks.has(name));
  const name = view === "form" && selected.length === 1 ? selected[0] : undefined;

  function change(wanted: View) {
    if (view !== "unreadYaml") return onView(wanted);
    const onConfirm = () => onView(wanted);
    confirm({ title: text.question, body: text.consequence, action: text.leave, destroys: true, onConfirm });
  }

  return (
    <aside className={classes.panel} aria-label={text.settings} data-wide={view === "form" ? undefined : ""}>
      <Group className={classes.toolbar} gap={2} pl="md" wrap="nowrap">
        {name === undefined ? (
          <Text fw={600} mr="auto">
            {common.workflow}
          </Text>
        ) : (
          <Breadcrumbs mr="auto" separatorMargin={6} miw={0}>
            <Anchor component="button" onClick={() => editing.select([])}>
              {common.workflow}
            </Anchor>
            <Text fw={600}>{kinds[kindOf(tasks.get(name) ?? {})]}</Text>
          </Breadcrumbs>
        )}
        {name !== undefined && !readOnly && (
          <>
            <Tool icon={Copy} label={text.duplicate} onClick={() => editing.duplicate(name)} />
            <Tool icon={Trash2} label={text.delete} onClick={() => editing.remove([name])} />
          </>
        )}
        <SegmentedControl
          size="xs"
          flex="none"
          value={view === "form" ? "form" : "yaml"}
          data={[
            { value: "form", label: text.form },
            { value: "yaml", label: "YAML" },
          ]}
          onChange={change}
        />
      </Group>
      {view !== "form" ? (
        <div className={classes.sheet}>
          <Suspense fallback={<Waiting />}>
            <YamlView
              workflow={workflow}
              readOnly={readOnly}
              onChange={(changed) => editing.edit(() => changed, "yaml")}
              onInvalid={(isInvalid) =>
                onView((now) => (now === "form" ? now : isInvalid ? "unreadYaml" : "yaml"))
              }
            />
          </Suspense>
        </div>
      ) : name === undefined ? (
        <div className={classes.sheet} key="workflow">
          <WorkflowSheet {...sheet} asksName={asksName} nameError={nameError} />
        </div>
      ) : (
        <div className={classes.sheet} key={editing.selection.serial}>
          <TaskSheet {...sheet} name={name} />
        </div>
      )}
    </aside>
  );
}
