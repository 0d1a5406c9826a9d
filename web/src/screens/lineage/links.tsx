import { Group, Stack, Text } from "@mantine/core";

import type { Schemas } from "@/api/client";
import { defineText } from "@/text";

type Kind = Schemas["LinkKind"];

export const STROKES = {
  depends: { stroke: "var(--mantine-color-dimmed)", strokeWidth: 1.5 },
  calls: {
    stroke: "var(--mantine-color-violet-text)",
    strokeWidth: 2.5,
    strokeDasharray: "0.1 6",
    strokeLinecap: "round",
  },
  topic: { stroke: "var(--mantine-color-teal-text)", strokeWidth: 1.5, strokeDasharray: "8 5" },
} as const satisfies Record<Kind, object>;

export const useLinkText = defineText({
  depends: ["Dependency", "依赖"],
  calls: ["Sub-workflow", "子工作流"],
  topic: ["Topic", "主题"],
});

const useMeanings = defineText({
  depends: ["Waits for the runs of a period", "等待上游某个周期的运行"],
  calls: ["Is run by its caller", "由上游调用运行"],
  topic: ["Is started by a published event", "由上游发布的事件触发"],
});

export function Legend() {
  const [names, meanings] = [useLinkText(), useMeanings()];
  return (
    <Stack gap="xs">
      {(Object.keys(STROKES) as Kind[]).map((kind) => (
        <Group key={kind} gap="sm" wrap="nowrap">
          <svg width={36} height={8} aria-hidden>
            <line x1={2} x2={36} y1={4} y2={4} style={STROKES[kind]} />
          </svg>
          <div>
            <Text>{names[kind]}</Text>
            <Text size="xs" c="dimmed">
              {meanings[kind]}
            </Text>
          </div>
        </Group>
      ))}
    </Stack>
  );
}
