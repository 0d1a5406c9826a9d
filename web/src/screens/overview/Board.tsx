import { Anchor, SimpleGrid, Stack } from "@mantine/core";
import { AlarmClock } from "lucide-react";
import { useState } from "react";
import { Link } from "react-router";

import { paths } from "@/app/paths";
import { useWorkspace } from "@/app/session";
import { ACTIVE } from "@/screens/history/runs";
import { defineText } from "@/text";
import { Loaded } from "@/ui/Loaded";
import { Section } from "@/ui/Page";
import { LOOKS } from "@/ui/State";

import { useActivity, useFailures } from "./activity";
import { useAlarm } from "./clock";
import { Deadlines } from "./Deadlines";
import { Lines } from "./Lines";
import { NextStarts } from "./NextStarts";
import { risksOf, useForecast } from "./risks";
import { FailedLine, RunningLine, WaitingLine } from "./RunLines";
import { Tally } from "./Tally";

const useText = defineText({
  running: ["Running", "运行中"],
  waiting: ["Waiting", "等待中"],
  failed: ["Failed in the last 24 hours", "24 小时内失败"],
  late: ["Late or at risk", "已超期或有风险"],
  noneRunning: ["Nothing is running.", "当前没有正在运行的工作流。"],
  noneWaiting: ["Nothing is waiting.", "没有等待中的运行。"],
  noneFailed: ["Nothing has failed.", "没有失败的运行。"],
  allActive: ["All active runs", "全部未结束的运行"],
  allFailed: ["All failed runs", "全部失败的运行"],
});

export function Board() {
  const [text, { name: ws }] = [useText(), useWorkspace()];
  const [activity, failures] = [useActivity(ws), useFailures(ws)];
  const forecast = useForecast(ws, activity.dataUpdatedAt);
  const now = Math.max(useDeadlineClock(forecast.data?.due ?? []), activity.dataUpdatedAt);
  const risks = forecast.data && activity.data && risksOf(forecast.data.due, activity.data, now);
  const orMore = activity.data?.hasMore;
  const listOf = (state: string, label: string) => (
    <Anchor component={Link} to={paths.runs(ws, { state })}>
      {label}
    </Anchor>
  );
  return (
    <>
      <SimpleGrid cols={{ base: 2, md: 4 }}>
        <Tally
          label={text.failed}
          {...LOOKS.failed}
          count={failures.data?.runs.length}
          orMore={failures.data?.hasMore}
        />
        <Tally label={text.late} icon={AlarmClock} color="orange" count={risks?.length} />
        <Tally
          label={text.waiting}
          {...LOOKS.waiting}
          count={activity.data?.waiting.length}
          orMore={orMore}
        />
        <Tally
          label={text.running}
          {...LOOKS.running}
          count={activity.data?.running.length}
          orMore={orMore}
        />
      </SimpleGrid>
      <SimpleGrid cols={{ base: 1, md: 2 }}>
        <Stack miw={0}>
          <Section title={text.failed} actions={listOf("failed", text.allFailed)}>
            <Loaded query={failures}>
              {({ runs }) => (
                <Lines items={runs} none={text.noneFailed}>
                  {(run) => <FailedLine key={run.id} run={run} />}
                </Lines>
              )}
            </Loaded>
          </Section>
          <Deadlines forecast={forecast} risks={risks} />
          <NextStarts />
        </Stack>
        <Stack miw={0}>
          <Section title={text.waiting}>
            <Loaded query={activity}>
              {({ waiting }) => (
                <Lines items={waiting} none={text.noneWaiting}>
                  {(active) => <WaitingLine key={active.run.id} active={active} />}
                </Lines>
              )}
            </Loaded>
          </Section>
          <Section title={text.running} actions={listOf(ACTIVE.join(","), text.allActive)}>
            <Loaded query={activity}>
              {({ running }) => (
                <Lines items={running} none={text.noneRunning}>
                  {(active) => <RunningLine key={active.run.id} active={active} />}
                </Lines>
              )}
            </Loaded>
          </Section>
        </Stack>
      </SimpleGrid>
    </>
  );
}

/** The time, which moves on only when a deadline passes. */
function useDeadlineClock(due: { deadline: string }[]): number {
  const [now, setNow] = useState(Date.now);
  const next = due.reduce((next, { deadline }) => {
    const at = Date.parse(deadline);
    return at > now && at < next ? at : next;
  }, Infinity);
  useAlarm(Number.isFinite(next) ? next : undefined, () => setNow(Math.max(next, Date.now())));
  return now;
}
