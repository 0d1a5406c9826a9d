import { Group, Input, Stack, Text } from "@mantine/core";
import { Funnel, X } from "lucide-react";

import { defineText } from "@/text";
import { Sentence } from "@/ui/Sentence";

import { conditionsOf, useLinkText } from "../canvas/useElements";
import type { JsonObject, Mistake } from "../forms/json";
import { downstreamOf, linkId, linksOf, tasksOf } from "../model/graph";
import { TaskPicker } from "../TaskPicker";
import { Tool } from "../Tool";
import type { Editing } from "../useEditing";

const useText = defineText({
  label: ["Runs after", "上游任务"],
  add: ["Add a task before it", "添加上游任务"],
  condition: (name: string) => [`Condition of the edge from ${name}`, `来自 ${name} 的连线的条件`],
  remove: (name: string) => [`Remove the edge from ${name}`, `删除来自 ${name} 的连线`],
  more: (count: number) => [`and ${count} more`, `还有 ${count} 个`],
});

const MOST_SHOWN = 50;

interface Props {
  workflow: JsonObject;
  name: string;
  mistakes: Mistake[];
  editing: Editing;
  readOnly: boolean;
}

/** A task's edges as a list, which is also how they are drawn without a mouse. */
export function Predecessors({ workflow, name, mistakes, editing, readOnly }: Props) {
  const [text, linkText] = [useText(), useLinkText()];
  const links = [...linksOf(workflow).values()].filter(({ to }) => to === name);
  const candidates = () => {
    const below = downstreamOf(workflow, name);
    const isFree = (other: string) => !below.has(other) && !linksOf(workflow).has(linkId(other, name));
    return [...tasksOf(workflow).keys()].filter(isFree);
  };
  const mayAdd = !readOnly && tasksOf(workflow).size > 1;
  if (!mayAdd && links.length + mistakes.length === 0) return null;
  return (
    <Stack gap={2} role="group" aria-label={text.label}>
      <Input.Label labelElement="div">{text.label}</Input.Label>
      {links.slice(0, MOST_SHOWN).map((link) => (
        <Group key={link.id} gap={4} wrap="nowrap">
          <Text truncate flex={1}>
            {link.from}{" "}
            <Text span c="dimmed" size="xs">
              {conditionsOf(link, linkText)}
            </Text>
          </Text>
          <Tool icon={Funnel} label={text.condition(link.from)} onClick={() => editing.setOpenLink(link)} />
          {!readOnly && (
            <Tool icon={X} label={text.remove(link.from)} onClick={() => editing.remove([], [link.id])} />
          )}
        </Group>
      ))}
      {links.length > MOST_SHOWN && <Text c="dimmed">{text.more(links.length - MOST_SHOWN)}</Text>}
      {mayAdd && (
        <TaskPicker label={text.add} names={candidates} onPick={(from) => editing.connect(from, name)} />
      )}
      {mistakes.map(({ message }, index) => (
        <Input.Error key={index}>
          <Sentence>{message}</Sentence>
        </Input.Error>
      ))}
    </Stack>
  );
}
