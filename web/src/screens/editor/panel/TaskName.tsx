import { TextInput } from "@mantine/core";
import { useState } from "react";

import { defineText } from "@/text";

import type { Tasks } from "../model/graph";

const useText = defineText({
  label: ["Task name", "任务名称"],
  empty: ["A task needs a name.", "请填写任务名称。"],
  taken: ["Another task has this name.", "已存在同名任务。"],
});

interface Props {
  name: string;
  tasks: Tasks;
  readOnly: boolean;
  onRename: (name: string) => void;
}

/** Renames once the whole name is there: on the way to it, it may pass through that of another task. */
export function TaskName({ name, tasks, readOnly, onRename }: Props) {
  const text = useText();
  const [typed, setTyped] = useState<string>();
  const wanted = typed?.trim() ?? name;
  const error = wanted === "" ? text.empty : wanted !== name && tasks.has(wanted) && text.taken;
  const commit = () => {
    if (error) return;
    if (wanted !== name) onRename(wanted);
    setTyped(undefined);
  };
  return (
    <TextInput
      label={text.label}
      value={typed ?? name}
      error={error}
      readOnly={readOnly}
      onChange={({ target }) => setTyped(target.value)}
      onBlur={commit}
      onKeyDown={({ key, ctrlKey, metaKey, nativeEvent }) => {
        if (nativeEvent.isComposing) return;
        if (key === "Enter" || (key === "s" && (ctrlKey || metaKey))) commit();
        if (key === "Escape") setTyped(undefined);
      }}
    />
  );
}
