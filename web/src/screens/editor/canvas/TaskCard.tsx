import type { Node, NodeProps } from "@xyflow/react";
import { memo } from "react";

import { Card } from "@/graph/Card";
import { KIND_ICONS, kindOf, useKindText } from "@/graph/kinds";
import { defineText } from "@/text";

import { asObject, isObject, type JsonObject, textOf } from "../forms/json";
import { GRAVITIES, type Gravity, GravityIcon } from "../Problems";

const useText = defineText({ disabled: ["disabled", "已停用"] });

export type TaskNode = Node<{ task: JsonObject; gravity?: Gravity; message?: string }, "task">;

/** The keys that tell most about a task of any kind, best first. */
const TELLING = ["workflow", "url", "topic", "connection", "jar", "image", "name"];

export const TaskCard = memo(function TaskCard({ id, data, isConnectable }: NodeProps<TaskNode>) {
  const [text, kinds] = [useText(), useKindText()];
  const { task, gravity, message } = data;
  const [kind, isDisabled] = [kindOf(task), task.enabled === false];
  const settings = task[kind];
  const gist = isObject(settings) ? TELLING.map((key) => asObject(settings)[key]).find(Boolean) : settings;
  const detail = isDisabled ? text.disabled : textOf(gist).trimStart().slice(0, 60);
  return (
    <Card
      icon={KIND_ICONS[kind]}
      name={id}
      note={detail ? `${kinds[kind]} · ${detail}` : kinds[kind]}
      faint={isDisabled}
      connectable={isConnectable}
      accent={gravity && GRAVITIES[gravity].color}
      mark={gravity && <GravityIcon gravity={gravity} title={message} />}
    />
  );
});
