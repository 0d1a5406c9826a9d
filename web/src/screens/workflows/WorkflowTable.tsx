import { Anchor, Badge, Group, Paper, Table, Text, VisuallyHidden } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useVirtualizer } from "@tanstack/react-virtual";
import { useRef, useState } from "react";
import { Link } from "react-router";

import { answer, api, type Schemas } from "@/api/client";
import { paths } from "@/app/paths";
import { useWorkspace } from "@/app/session";
import { defineText, useCommonText } from "@/text";
import { StartDialog } from "@/ui/StartDialog";
import { Time } from "@/ui/Time";

import { RowActions } from "./RowActions";
import { Next, Starts } from "./Starts";

const useText = defineText({
  starts: ["Starts", "启动方式"],
  next: ["Next", "下次运行"],
  tasks: ["Tasks", "任务数"],
  saved: ["Last saved", "最近保存"],
  disabled: ["Disabled", "已停用"],
});

const ROW_HEIGHT = 52;

function useTriggers(ws: string) {
  return useQuery({
    queryKey: ["events", ws, "trigger of each workflow"],
    async queryFn() {
      const { items } = await answer(
        api.GET("/api/v1/workspaces/{ws}/triggers", { params: { path: { ws } } }),
      );
      return new Map(items.map((trigger) => [trigger.workflow, trigger]));
    },
  }).data;
}

/** Only the rows in view are drawn. */
export function WorkflowTable({ workflows }: { workflows: Schemas["WorkflowSummary"][] }) {
  const [text, common, { name: ws }] = [useText(), useCommonText(), useWorkspace()];
  const triggers = useTriggers(ws);
  const [starting, setStarting] = useState<string>();
  const frame = useRef<HTMLDivElement>(null);
  const rows = useVirtualizer({
    count: workflows.length,
    getScrollElement: () => frame.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 8,
  }).getVirtualItems();
  const [first, end] = [rows[0]?.index ?? 0, (rows.at(-1)?.index ?? -1) + 1];
  const gap = (count: number) => count > 0 && <tr aria-hidden style={{ height: count * ROW_HEIGHT }} />;
  return (
    <Paper ref={frame} mih={0} style={{ overflow: "auto", overflowAnchor: "none" }}>
      <Table stickyHeader layout="fixed" miw={900} verticalSpacing={0} aria-rowcount={workflows.length + 1}>
        <Table.Thead>
          <Table.Tr h={40}>
            <Table.Th>{common.name}</Table.Th>
            <Table.Th w="22%">{text.starts}</Table.Th>
            <Table.Th w={190}>{text.next}</Table.Th>
            <Table.Th w={90} ta="right">
              {text.tasks}
            </Table.Th>
            <Table.Th w={230} visibleFrom="lg">
              {text.saved}
            </Table.Th>
            <Table.Th w={130}>
              <VisuallyHidden>{common.actions}</VisuallyHidden>
            </Table.Th>
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {gap(first)}
          {workflows.slice(first, end).map((workflow, index) => (
            <Table.Tr key={workflow.name} h={ROW_HEIGHT} aria-rowindex={first + index + 2}>
              <Table.Td>
                <Group gap="xs" wrap="nowrap">
                  <Anchor component={Link} to={paths.workflow(ws, workflow.name)} fw={600} truncate>
                    {workflow.name}
                  </Anchor>
                  {!workflow.enabled && (
                    <Badge color="gray" size="sm" flex="none">
                      {text.disabled}
                    </Badge>
                  )}
                </Group>
                <Text size="xs" c="dimmed" truncate>
                  {workflow.description}
                </Text>
              </Table.Td>
              <Table.Td>
                <Starts workflow={workflow} trigger={triggers?.get(workflow.name)} />
              </Table.Td>
              <Table.Td>
                <Next workflow={workflow} trigger={triggers?.get(workflow.name)} />
              </Table.Td>
              <Table.Td ta="right">{workflow.tasks}</Table.Td>
              <Table.Td c="dimmed" visibleFrom="lg">
                <Time at={workflow.updated_at} /> · v{workflow.version}
              </Table.Td>
              <Table.Td>
                <RowActions name={workflow.name} onStart={() => setStarting(workflow.name)} />
              </Table.Td>
            </Table.Tr>
          ))}
          {gap(workflows.length - end)}
        </Table.Tbody>
      </Table>
      {starting !== undefined && <StartDialog workflow={starting} onClose={() => setStarting(undefined)} />}
    </Paper>
  );
}
