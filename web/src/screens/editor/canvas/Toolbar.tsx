import { Group } from "@mantine/core";
import { Network, Redo2, Search, Undo2 } from "lucide-react";

import { defineText } from "@/text";

import { type Draft, useDraftState } from "../draft/Draft";
import classes from "../Editor.module.css";
import { tasksOf } from "../model/graph";
import { TaskPicker } from "../TaskPicker";
import { Tool } from "../Tool";
import type { Editing } from "../useEditing";

const useText = defineText({
  undo: ["Undo", "撤销"],
  redo: ["Redo", "重做"],
  arrange: ["Lay out automatically", "自动布局"],
  find: ["Find a task", "查找任务"],
});

export function Toolbar({ draft, editing, readOnly }: { draft: Draft; editing: Editing; readOnly: boolean }) {
  const text = useText();
  const { workflow, past, future } = useDraftState(draft);
  const tasks = tasksOf(workflow);
  return (
    <Group className={classes.toolbar} gap={4}>
      {!readOnly && (
        <>
          <Tool icon={Undo2} label={text.undo} disabled={past.length === 0} onClick={draft.undo} />
          <Tool icon={Redo2} label={text.redo} disabled={future.length === 0} onClick={draft.redo} />
          <Tool icon={Network} label={text.arrange} disabled={tasks.size === 0} onClick={editing.arrange} />
        </>
      )}
      <TaskPicker
        size="xs"
        ml="auto"
        w={200}
        label={text.find}
        leftSection={<Search size={14} />}
        names={() => [...tasks.keys()]}
        onPick={editing.show}
      />
    </Group>
  );
}
