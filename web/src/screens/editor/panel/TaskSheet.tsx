import { Stack } from "@mantine/core";
import { useMemo } from "react";

import { kindOf } from "@/graph/kinds";

import { asObject, below, type JsonObject, type Mistake, outside } from "../forms/json";
import { TaskForm } from "../forms/TaskForm";
import { setTask } from "../model/edits";
import { tasksOf } from "../model/graph";
import type { Editing } from "../useEditing";
import { Predecessors } from "./Predecessors";
import { TaskName } from "./TaskName";

interface Props {
  workflow: JsonObject;
  name: string;
  /** Those of the whole workflow. */
  errors: Mistake[];
  editing: Editing;
  readOnly: boolean;
}

export function TaskSheet({ workflow, name, errors, editing, readOnly }: Props) {
  const tasks = tasksOf(workflow);
  const task = tasks.get(name) ?? {};
  const others = useMemo(() => [...tasks.keys()].filter((other) => other !== name), [tasks, name]);
  const mistakes = below(below(errors, "tasks"), name);
  return (
    <Stack gap="sm" p="md">
      <TaskName name={name} tasks={tasks} readOnly={readOnly} onRename={(to) => editing.rename(name, to)} />
      <Predecessors {...{ workflow, name, editing, readOnly }} mistakes={below(mistakes, "after")} />
      <TaskForm
        task={task}
        kind={kindOf(task)}
        taskNames={others}
        defaults={asObject(workflow.defaults)}
        mistakes={outside(mistakes, ["after"])}
        readOnly={readOnly}
        onChange={(changed) => editing.edit((before) => setTask(before, name, changed), `task ${name}`)}
      />
    </Stack>
  );
}
