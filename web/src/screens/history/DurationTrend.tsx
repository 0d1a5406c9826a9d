import { Box, Text } from "@mantine/core";
import { useElementSize } from "@mantine/hooks";
import { ChartLine } from "lucide-react";
import { Link } from "react-router";

import { defineText } from "@/text";
import { Empty } from "@/ui/Empty";
import { Section } from "@/ui/Page";
import { LOOKS, stateColor, useStateText } from "@/ui/State";
import { formatTime, useDurationFormat, useZone } from "@/ui/Time";

import { pathOf, type Run } from "./runs";

const useText = defineText({
  title: ["Duration", "耗时趋势"],
  none: ["None of these runs has been timed yet", "这些运行还没有耗时数据"],
  median: (time: string) => [`Median of those that succeeded: ${time}`, `成功运行的耗时中位数：${time}`],
});
const HEIGHT = 180;
const PLOT = { top: 16, bottom: HEIGHT - 30, left: 84, right: 24 };
const LABEL_WIDTH = 100;
const [SECOND, MINUTE, HOUR, DAY] = [1000, 60_000, 3_600_000, 86_400_000];
const STEPS = [
  ...[1, 2, 5, 10, 20, 50, 100, 200, 500],
  ...[SECOND, MINUTE].flatMap((unit) => [1, 2, 5, 10, 15, 30].map((count) => count * unit)),
  ...[1, 2, 3, 6, 12].map((count) => count * HOUR),
];

interface Point {
  run: Run;
  ms: number;
}

export function DurationTrend({ runs }: { runs: Run[] }) {
  const [text, format] = [useText(), useDurationFormat()];
  // A dry, marked or imported run did no work here, and its time would only mislead.
  const points = runs.flatMap((run) =>
    run.ended_at && !["dry", "marked", "imported"].includes(run.mode)
      ? [{ run, ms: Date.parse(run.ended_at) - Date.parse(run.started_at) }]
      : [],
  );
  const median = medianOf(points.filter(({ run }) => run.state === "succeeded").map(({ ms }) => ms));
  return (
    <Section
      title={text.title}
      actions={median !== undefined && <Text c="dimmed">┄ {text.median(format(median))}</Text>}
    >
      {points.length ? (
        <Chart points={points} median={median} />
      ) : (
        <Empty compact icon={ChartLine} title={text.none} />
      )}
    </Section>
  );
}

function medianOf(values: number[]): number | undefined {
  const sorted = values.toSorted((a, b) => a - b);
  const [low, high] = [sorted[(sorted.length - 1) >> 1], sorted[sorted.length >> 1]];
  return low === undefined || high === undefined ? undefined : (low + high) / 2;
}

/** Round durations from zero to the longest or beyond. */
function ticksTo(longest: number): number[] {
  const step = STEPS.find((step) => step * 4 >= longest) ?? Math.ceil(longest / 4 / DAY) * DAY;
  return Array.from({ length: Math.max(1, Math.ceil(longest / step)) + 1 }, (_, index) => index * step);
}

function Chart({ points, median }: { points: Point[]; median?: number }) {
  const [states, format, zone, { ref, width }] = [
    useStateText(),
    useDurationFormat(),
    useZone(),
    useElementSize(),
  ];
  const ticks = ticksTo(Math.max(...points.map(({ ms }) => ms)));
  const right = Math.max(width, 320) - PLOT.right;
  const band = (right - PLOT.left) / points.length;
  const x = (index: number) => PLOT.left + band * (index + 0.5);
  const y = (ms: number) => PLOT.bottom - ((PLOT.bottom - PLOT.top) * ms) / Math.max(...ticks);
  const across = (ms: number) => ({ x1: PLOT.left, x2: right, y1: y(ms), y2: y(ms) });
  return (
    <Box ref={ref} c="dimmed" fz={11}>
      <svg width="100%" height={HEIGHT} display="block" fill="currentColor">
        {ticks.map((ms) => (
          <g key={ms} aria-hidden>
            <line {...across(ms)} stroke="var(--line)" />
            <text x={PLOT.left - 10} y={y(ms)} textAnchor="end" dominantBaseline="middle">
              {ms ? format(ms) : 0}
            </text>
          </g>
        ))}
        {median !== undefined && <line {...across(median)} stroke="currentColor" strokeDasharray="4 4" />}
        <polyline
          points={points.map(({ ms }, index) => `${x(index)},${y(ms)}`).join(" ")}
          fill="none"
          stroke="var(--mantine-color-blue-4)"
          strokeWidth={1.5}
        />
        {points.map(({ run, ms }, index) => {
          const [Icon, planned] = [LOOKS[run.state].icon, formatTime(run.planned_at, zone)];
          return (
            <g key={run.id}>
              {/* The keyboard reaches the same runs in the grid, with one stop for all. */}
              <Link to={pathOf(run)} tabIndex={-1}>
                <title>{`#${run.id} · ${planned} · ${states[run.state]} · ${format(ms)}`}</title>
                <circle cx={x(index)} cy={y(ms)} r={9} fill="var(--mantine-color-body)" />
                <Icon x={x(index) - 8} y={y(ms) - 8} size={16} color={stateColor(run.state)} />
              </Link>
              {index % Math.ceil(LABEL_WIDTH / band) === 0 && (
                <text x={x(index)} y={HEIGHT - 8} textAnchor="middle" aria-hidden>
                  {planned.slice(5, 16)}
                </text>
              )}
            </g>
          );
        })}
      </svg>
    </Box>
  );
}
