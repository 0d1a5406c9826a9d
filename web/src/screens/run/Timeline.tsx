import { Group, Switch, Text } from "@mantine/core";
import { ChartGantt, Zap } from "lucide-react";
import { useMemo, useState } from "react";

import type { Schemas } from "@/api/client";
import { defineText, useCommonText } from "@/text";
import { Empty } from "@/ui/Empty";
import { LOOKS, type State, StateIcon } from "@/ui/State";
import { formatTime, useDurationFormat, useNow, useZone } from "@/ui/Time";

import classes from "./Run.module.css";
import { TaskRows } from "./TaskRows";
import { criticalPath, marksOf, type Period, periodOf } from "./timing";
import type { ViewProps } from "./views";

const useText = defineText({
  critical: ["On the critical path", "位于关键路径"],
  only: ["Critical path only", "只看关键路径"],
  legend: [
    "The critical path: the tasks that decided how long the run took",
    "关键路径：决定运行总耗时的任务",
  ],
  from: (time: string) => [`Counted from ${time}`, `起点 ${time}`],
  none: ["No task has started", "还没有任务开始"],
});

/** The rest is room for the last label, and for a last bar that is drawn wider than it is. */
const TRACK_PERCENT = 96;

export function Timeline({ tasks, outline, isLive, ...selection }: ViewProps & { isLive: boolean }) {
  const [text, common, format, zone] = [useText(), useCommonText(), useDurationFormat(), useZone()];
  const [onlyCritical, setOnlyCritical] = useState(false);
  const now = useNow(isLive);
  const { ordered, critical, start, length } = useMemo(() => {
    const timed = tasks.map((task) => ({ task, ...wholePeriod(task, now) }));
    const start = timed.reduce((least, { from }) => Math.min(least, from), Infinity);
    return {
      ordered: timed.sort((one, other) => one.from - other.from || 0).map(({ task }) => task),
      critical: criticalPath(tasks, outline, now),
      start,
      length: timed.reduce((most, { to }) => Math.max(most, to - start), 1),
    };
  }, [tasks, outline, now]);
  if (start === Infinity) return <Empty icon={ChartGantt} title={text.none} />;

  const percent = (ms: number) => `${(TRACK_PERCENT * ms) / length}%`;
  const marks = marksOf(length);
  const bar = (key: number, state: State, period: Period | undefined, isWait = false) =>
    period && (
      <span
        key={key}
        className={classes.bar}
        data-wait={isWait || undefined}
        title={`${formatTime(period.from, zone)} – ${formatTime(period.to, zone)} ${zone}`}
        style={{
          left: percent(period.from - start),
          width: percent(period.to - period.from),
          background: `var(--mantine-color-${LOOKS[state].color}-6)`,
        }}
      />
    );
  return (
    <>
      <Group px="md" py={8} gap="lg">
        <Switch
          size="xs"
          label={text.only}
          checked={onlyCritical}
          onChange={() => setOnlyCritical(!onlyCritical)}
        />
        <Group gap={4} c="dimmed" fz="xs" flex={1}>
          <Zap size={13} className={classes.zap} />
          {text.legend}
        </Group>
        <Text size="xs" c="dimmed">
          {text.from(formatTime(start, zone))}
        </Text>
      </Group>
      <TaskRows
        {...selection}
        tasks={onlyCritical ? ordered.filter(({ name }) => critical.has(name)) : ordered}
        columns="minmax(140px, 18%) 84px 1fr"
        head={
          <>
            <span>{common.task}</span>
            <span>{common.duration}</span>
            <span className={classes.track}>
              {marks.map((mark) => (
                <span key={mark} className={classes.mark} style={{ left: percent(mark) }}>
                  {mark === 0 ? 0 : format(mark)}
                </span>
              ))}
            </span>
          </>
        }
      >
        {(task) => {
          const [period, isCritical] = [periodOf(task, now), critical.has(task.name)];
          return (
            <>
              <span className={classes.named}>
                <StateIcon state={task.state} />
                <Text span truncate fw={isCritical ? 600 : undefined} title={task.name}>
                  {task.name}
                </Text>
                {isCritical && (
                  <Zap role="img" aria-label={text.critical} size={13} className={classes.zap} />
                )}
              </span>
              <span>{period ? format(period.to - period.from) : "–"}</span>
              <span className={classes.track} data-aside={!isCritical || undefined}>
                {marks.map((mark) => (
                  <span key={mark} className={classes.mark} style={{ left: percent(mark) }} />
                ))}
                {task.attempts.length !== 1 && bar(0, task.state, period, task.attempts.length > 1)}
                {task.attempts.map((attempt) => bar(attempt.number, attempt.state, periodOf(attempt, now)))}
              </span>
            </>
          );
        }}
      </TaskRows>
    </>
  );
}

/** With the attempts from before a retry of the run. A task that never started comes last. */
function wholePeriod(task: Schemas["Task"], now: number): Period {
  return [task, ...task.attempts].reduce(
    (whole, part) => {
      const { from, to } = periodOf(part, now) ?? whole;
      return { from: Math.min(from, whole.from), to: Math.max(to, whole.to) };
    },
    { from: Infinity, to: -Infinity },
  );
}
