import { Anchor, Checkbox, Group, Table, Text } from "@mantine/core";
import { Link } from "react-router";

import { paths } from "@/app/paths";
import { defineText, useCommonText } from "@/text";
import { ModeBadge, useTriggerText } from "@/ui/RunKind";
import { StateBadge } from "@/ui/State";
import { Duration, Time } from "@/ui/Time";

import { holdsRerun, pathOf, type Run } from "./runs";

const useText = defineText({
  trigger: ["Trigger", "触发方式"],
  selectAll: ["Select the runs on this page", "选择本页所有运行"],
  select: (id: number) => [`Select run ${id}`, `选择运行 ${id}`],
});

export interface Selection {
  has: (run: Run) => boolean;
  set: (runs: Run[], selected: boolean) => void;
}

export function RunTable({ runs, selection }: { runs: Run[]; selection?: Selection }) {
  const [text, common] = [useText(), useCommonText()];
  const selected = runs.filter((run) => selection?.has(run)).length;
  return (
    <Table miw={860}>
      <Table.Thead>
        <Table.Tr>
          {selection && (
            <Table.Th w={32} pr={0}>
              <Checkbox
                size="xs"
                radius="sm"
                aria-label={text.selectAll}
                checked={selected === runs.length}
                indeterminate={selected > 0 && selected < runs.length}
                onChange={() => selection.set(runs, selected < runs.length)}
              />
            </Table.Th>
          )}
          <Table.Th w={90}>{common.run}</Table.Th>
          <Table.Th miw={200}>{common.workflow}</Table.Th>
          <Table.Th>{common.state}</Table.Th>
          <Table.Th w={160}>{text.trigger}</Table.Th>
          <Table.Th w={180}>{common.plannedAt}</Table.Th>
          <Table.Th w={180} visibleFrom="lg">
            {common.startedAt}
          </Table.Th>
          <Table.Th w={110} ta="right">
            {common.duration}
          </Table.Th>
        </Table.Tr>
      </Table.Thead>
      <Table.Tbody>
        {runs.map((run) => (
          <RunRow key={run.id} run={run} selection={selection} />
        ))}
      </Table.Tbody>
    </Table>
  );
}

function RunRow({ run, selection }: { run: Run; selection?: Selection }) {
  const [text, triggers] = [useText(), useTriggerText()];
  return (
    <Table.Tr bg={selection?.has(run) ? "var(--mantine-primary-color-light)" : undefined}>
      {selection && (
        <Table.Td pr={0}>
          <Checkbox
            size="xs"
            radius="sm"
            aria-label={text.select(run.id)}
            checked={selection.has(run)}
            onChange={({ target }) => selection.set([run], target.checked)}
          />
        </Table.Td>
      )}
      <Table.Td>
        <Anchor component={Link} to={pathOf(run)} fw={600}>
          #{run.id}
        </Anchor>
      </Table.Td>
      <Table.Td>
        <Group gap="xs" wrap="nowrap">
          <Anchor
            component={Link}
            to={holdsRerun(run) ? pathOf(run) : paths.history(run.workspace, run.workflow)}
            c="inherit"
            style={{ overflowWrap: "anywhere" }}
          >
            {run.workflow}
          </Anchor>
          <ModeBadge mode={run.mode} />
        </Group>
      </Table.Td>
      <Table.Td>
        <Group gap="xs" wrap="nowrap">
          <StateBadge state={run.state} />
          {run.reason && (
            <Text c="dimmed" size="xs" maw={220} truncate title={run.reason}>
              {run.reason}
            </Text>
          )}
        </Group>
      </Table.Td>
      <Table.Td>
        {triggers[run.trigger]}{" "}
        {run.parent != null && (
          <Anchor component={Link} to={paths.anyRun(run.parent)}>
            #{run.parent}
          </Anchor>
        )}
      </Table.Td>
      <Table.Td>
        <Time at={run.planned_at} />
      </Table.Td>
      <Table.Td visibleFrom="lg">
        <Time at={run.started_at} />
      </Table.Td>
      <Table.Td ta="right">
        <Duration from={run.started_at} to={run.ended_at} />
      </Table.Td>
    </Table.Tr>
  );
}
