import { Chip, Group, Text, TextInput } from "@mantine/core";
import { Search, SearchX } from "lucide-react";
import { useState } from "react";

import type { Schemas } from "@/api/client";
import { useKindText } from "@/graph/kinds";
import { defineText, useCommonText } from "@/text";
import { Empty } from "@/ui/Empty";
import { StateBadge, useStateText } from "@/ui/State";
import { Duration, Time } from "@/ui/Time";
import { Sentence } from "@/ui/Sentence";

import { TaskRows } from "./TaskRows";
import type { ViewProps } from "./views";

const useText = defineText({
  find: ["Find a task", "查找任务"],
  kind: ["Kind", "类型"],
  attempts: ["Attempts", "尝试次数"],
  reason: ["Reason", "原因"],
  none: ["No task matches", "没有匹配的任务"],
});

export function TaskList({ tasks, outline, ...selection }: ViewProps) {
  const [text, common, states, kinds] = [useText(), useCommonText(), useStateText(), useKindText()];
  const [words, setWords] = useState("");
  const [wanted, setWanted] = useState<string[]>([]);
  const counts = new Map<string, number>();
  for (const { state } of tasks) counts.set(state, (counts.get(state) ?? 0) + 1);
  const offered = (Object.keys(states) as Schemas["TaskState"][]).filter(
    (state) => counts.has(state) || wanted.includes(state),
  );
  const shown = tasks.filter(
    ({ name, state }) =>
      name.toLowerCase().includes(words.trim().toLowerCase()) &&
      (wanted.length === 0 || wanted.includes(state)),
  );
  const heads = [
    common.task,
    common.state,
    text.kind,
    common.startedAt,
    common.duration,
    text.attempts,
    text.reason,
  ];
  return (
    <>
      <Group px="md" py={8} gap="xs">
        <TextInput
          type="search"
          size="xs"
          w={220}
          aria-label={text.find}
          placeholder={text.find}
          leftSection={<Search size={14} />}
          value={words}
          onChange={({ target }) => setWords(target.value)}
        />
        <Chip.Group multiple value={wanted} onChange={setWanted}>
          {offered.map((state) => (
            <Chip key={state} value={state} size="xs" variant="light">
              {states[state]} {counts.get(state) ?? 0}
            </Chip>
          ))}
        </Chip.Group>
      </Group>
      {shown.length === 0 ? (
        <Empty compact icon={SearchX} title={text.none} />
      ) : (
        <TaskRows
          {...selection}
          tasks={shown}
          columns="minmax(120px, 1fr) 136px 112px 168px 84px 68px minmax(120px, 2fr)"
          head={heads.map((head) => (
            <span key={head}>{head}</span>
          ))}
        >
          {(task) => (
            <>
              <Text span truncate fw={500} title={task.name}>
                {task.name}
              </Text>
              <StateBadge state={task.state} />
              <span>{kinds[outline.get(task.name)?.kind ?? "dummy"]}</span>
              <span>
                <Time at={task.started_at} />
              </span>
              <Duration from={task.started_at} to={task.ended_at} />
              <span>{task.attempts.at(-1)?.number ?? "–"}</span>
              <Text span truncate c="dimmed">
                <Sentence>{task.reason ?? ""}</Sentence>
              </Text>
            </>
          )}
        </TaskRows>
      )}
    </>
  );
}
