import { Group, Switch, Text, TextInput } from "@mantine/core";
import { Search, SearchX } from "lucide-react";
import { useMemo, useState } from "react";

import { defineText } from "@/text";
import { Empty } from "@/ui/Empty";
import { Section } from "@/ui/Page";
import { LOOKS, type State, stateColor, useStateText } from "@/ui/State";

import type { Column } from "./grid";
import { TaskGrid } from "./TaskGrid";

const useText = defineText({
  title: ["Tasks by run", "各次运行的任务"],
  find: ["Find a task", "查找任务"],
  onlyFailed: ["Only tasks that failed", "只看失败过的任务"],
  noMatch: ["No task matches", "没有符合条件的任务"],
  keys: ["Arrow keys move, Enter opens", "方向键移动，回车键打开"],
});

export function TasksByRun({ tasks, columns }: { tasks: string[]; columns: Column[] }) {
  const text = useText();
  const [sought, setSought] = useState("");
  const [onlyFailed, setOnlyFailed] = useState(false);
  const rows = tasks
    .map((task, index) => ({ task, index }))
    .filter(({ task }) => task.toLowerCase().includes(sought.trim().toLowerCase()))
    .filter(({ index }) => !onlyFailed || columns.some(({ cells }) => cells[index]?.state === "failed"));
  const actions = (
    <>
      <Switch
        size="xs"
        mr="xs"
        label={text.onlyFailed}
        checked={onlyFailed}
        onChange={({ target }) => setOnlyFailed(target.checked)}
      />
      <TextInput
        size="xs"
        aria-label={text.find}
        placeholder={text.find}
        leftSection={<Search size={14} />}
        value={sought}
        onChange={({ target }) => setSought(target.value)}
      />
    </>
  );
  return (
    <Section title={text.title} actions={actions}>
      {rows.length ? (
        <TaskGrid label={text.title} rows={rows} columns={columns} />
      ) : (
        <Empty compact icon={SearchX} title={text.noMatch} />
      )}
      <Legend columns={columns} />
    </Section>
  );
}

function Legend({ columns }: { columns: Column[] }) {
  const [text, names] = [useText(), useStateText()];
  const seen = useMemo(
    () => new Set(columns.flatMap(({ run, cells }) => [run.state, ...cells.map((cell) => cell?.state)])),
    [columns],
  );
  return (
    <Group px="md" py="xs" style={{ borderTop: "1px solid var(--line)" }}>
      {(Object.keys(LOOKS) as State[])
        .filter((state) => (seen as Set<unknown>).has(state))
        .map((state) => {
          const Icon = LOOKS[state].icon;
          return (
            <Group key={state} gap={4}>
              <Icon size={14} color={stateColor(state)} />
              <Text size="xs">{names[state]}</Text>
            </Group>
          );
        })}
      <Text size="xs" c="dimmed" ml="auto">
        {text.keys}
      </Text>
    </Group>
  );
}
