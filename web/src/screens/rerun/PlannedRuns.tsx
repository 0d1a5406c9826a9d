import { Group, Pagination, Table } from "@mantine/core";
import { useState } from "react";

import type { Schemas } from "@/api/client";
import { useWorkspace } from "@/app/session";
import { defineText, useCommonText } from "@/text";
import { formatTime } from "@/ui/Time";

import { useLayerName, workflowName } from "./names";

const useText = defineText({
  date: ["Date", "日期"],
  layer: ["Layer", "层"],
  value: ["Date parameter", "日期参数"],
  first: ["First page", "第一页"],
  previous: ["Previous page", "上一页"],
  next: ["Next page", "下一页"],
  last: ["Last page", "最后一页"],
});

const PAGE = 10;
const UNBROKEN = { whiteSpace: "nowrap" } as const;

export function PlannedRuns({ runs }: { runs: Schemas["PlannedRun"][] }) {
  const [text, common, layerName, { name: ws }] = [
    useText(),
    useCommonText(),
    useLayerName(),
    useWorkspace(),
  ];
  const [wanted, setPage] = useState(1);
  const pages = Math.ceil(runs.length / PAGE);
  const page = Math.min(wanted, pages);
  return (
    <>
      <Table verticalSpacing={6}>
        <Table.Thead>
          <Table.Tr>
            {[text.date, text.layer, common.workflow, common.plannedAt, text.value].map((heading) => (
              <Table.Th key={heading}>{heading}</Table.Th>
            ))}
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {runs.slice((page - 1) * PAGE, page * PAGE).map((run) => (
            <Table.Tr key={run.task}>
              <Table.Td style={UNBROKEN}>{run.date}</Table.Td>
              <Table.Td style={UNBROKEN}>{layerName(run.layer)}</Table.Td>
              <Table.Td fw={500}>{workflowName(run, ws)}</Table.Td>
              {/* In the workflow's own zone, since that is where its days begin. */}
              <Table.Td>{`${formatTime(run.planned_at, run.timezone)} ${run.timezone}`}</Table.Td>
              <Table.Td>{run.value ?? "–"}</Table.Td>
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
      {pages > 1 && (
        <Group justify="flex-end" px="md" py="xs">
          <Pagination
            size="sm"
            total={pages}
            value={page}
            onChange={setPage}
            getControlProps={(control) => ({ "aria-label": text[control] })}
          />
        </Group>
      )}
    </>
  );
}
