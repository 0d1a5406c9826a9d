import { Alert, Divider, Group, List, Paper, Stack, Text, Title } from "@mantine/core";
import { ChevronRight, CircleMinus, TriangleAlert } from "lucide-react";
import { Fragment, memo } from "react";

import type { Schemas } from "@/api/client";
import { useWorkspace } from "@/app/session";
import { defineText } from "@/text";
import { useDurationFormat } from "@/ui/Time";
import { Sentence } from "@/ui/Sentence";

import { useLayerName, workflowName } from "./names";
import { PlannedRuns } from "./PlannedRuns";

const useText = defineText({
  runs: ["Runs", "运行数"],
  workflows: ["Workflows", "工作流数"],
  dates: ["Dates", "日期数"],
  estimate: ["Estimate", "预计耗时"],
  unknown: ["Unknown", "未知"],
  layers: ["Layers", "分层"],
  leftOut: ["Left out", "未纳入的工作流"],
  warnings: ["Warnings", "警告"],
  withoutHistory: (names: string) => [
    `The estimate leaves out what has never succeeded: ${names}`,
    `预计耗时不含从未成功过的工作流：${names}`,
  ],
});

export const PlanView = memo(function PlanView({ plan }: { plan: Schemas["Plan"] }) {
  const [text, duration, layerName, { name: ws }] = [
    useText(),
    useDurationFormat(),
    useLayerName(),
    useWorkspace(),
  ];
  const layers = new Map(plan.layers.map((layer) => [layer, new Set<string>()]));
  for (const run of plan.runs) layers.get(run.layer)?.add(workflowName(run, ws));
  const estimate = plan.estimate_ms ?? undefined;
  const figures = [
    [text.runs, plan.runs.length],
    [text.workflows, new Set([...layers.values()].flatMap((names) => [...names])).size],
    [text.dates, new Set(plan.runs.map(({ date }) => date)).size],
    [text.estimate, estimate === undefined ? text.unknown : `≈ ${duration(estimate)}`],
  ];
  const notices = [
    { title: text.warnings, color: "yellow", Icon: TriangleAlert, lines: plan.warnings ?? [] },
    {
      title: text.leftOut,
      color: "gray",
      Icon: CircleMinus,
      lines: plan.left_out.map(({ workflow, reason }) => `${workflow}: ${reason}`),
    },
  ];
  return (
    <>
      <Stack p="md">
        <Group gap={48}>
          {figures.map(([label, figure]) => (
            <div key={label}>
              <Text size="xs" c="dimmed">
                {label}
              </Text>
              <Text size="xl" fw={600}>
                {figure}
              </Text>
            </div>
          ))}
        </Group>
        {estimate !== undefined && plan.without_history.length > 0 && (
          <Text size="xs" c="dimmed" lineClamp={2}>
            {text.withoutHistory(plan.without_history.join(", "))}
          </Text>
        )}
        <Group
          role="group"
          aria-label={text.layers}
          gap={6}
          wrap="nowrap"
          align="stretch"
          style={{ overflowX: "auto" }}
        >
          {[...layers].map(([layer, names], number) => (
            <Fragment key={layer}>
              {number > 0 && <ChevronRight size={16} style={{ flex: "none", marginTop: 12 }} />}
              <Paper
                flex="none"
                miw={150}
                mah={220}
                px="sm"
                py="xs"
                bg="var(--page)"
                style={{ overflowY: "auto" }}
              >
                <Title order={3} mb={2}>
                  {layerName(layer)}
                </Title>
                {[...names].map((name) => (
                  <div key={name}>{name}</div>
                ))}
              </Paper>
            </Fragment>
          ))}
        </Group>
        {notices.map(
          ({ title, color, Icon, lines }) =>
            lines.length > 0 && (
              <Alert key={title} title={title} color={color} icon={<Icon size={18} />} p="sm">
                <List size="sm" mah={160} style={{ overflowY: "auto" }}>
                  {lines.map((line, number) => (
                    <List.Item key={number}>
                      <Sentence>{line}</Sentence>
                    </List.Item>
                  ))}
                </List>
              </Alert>
            ),
        )}
      </Stack>
      <Divider />
      <PlannedRuns runs={plan.runs} />
    </>
  );
});
