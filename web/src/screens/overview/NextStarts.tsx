import { CalendarClock } from "lucide-react";

import { useWorkflows } from "@/api/queries";
import { paths } from "@/app/paths";
import { useWorkspace } from "@/app/session";
import { defineText } from "@/text";
import { Section } from "@/ui/Page";
import { Time, useDurationFormat, useNow } from "@/ui/Time";

import { useAlarm } from "./clock";
import { Line, Lines } from "./Lines";

const useText = defineText({
  title: ["Starts next", "即将启动"],
  none: ["No schedule is switched on.", "没有已开启的定时。"],
  within: (time: string) => [`in ${time}`, `${time}后`],
});
const TICK_GRACE_MS = 1000;
/** Bounds the reads where ticks are frequent, or the browser's clock is ahead of the server's. */
const LEAST_GAP_MS = 5000;

export function NextStarts() {
  const [text, workflows] = [useText(), useWorkflows(useWorkspace().name)];
  const starts = (workflows.data ?? [])
    .flatMap(({ workspace, name, enabled, schedule }) =>
      enabled && schedule?.enabled && schedule.next_at
        ? [{ workspace, name, when: schedule.when, at: schedule.next_at }]
        : [],
    )
    .sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
  // A tick changes no workflow, yet it moves that schedule's next time.
  const tickedAt = starts[0] && Date.parse(starts[0].at) + TICK_GRACE_MS;
  useAlarm(tickedAt && Math.max(tickedAt, workflows.dataUpdatedAt + LEAST_GAP_MS), workflows.refetch);
  return (
    <Section title={text.title}>
      <Lines items={starts} none={text.none}>
        {({ workspace, name, when, at }) => (
          <Line
            key={name}
            to={paths.history(workspace, name)}
            icon={<CalendarClock size={16} color="var(--mantine-color-dimmed)" />}
            workflow={name}
            detail={<code>{when}</code>}
            figure={<Time at={at} />}
            note={<Countdown to={at} />}
          />
        )}
      </Lines>
    </Section>
  );
}

function Countdown({ to }: { to: string }) {
  const [text, format, left] = [useText(), useDurationFormat(), Date.parse(to) - useNow()];
  return text.within(format(Math.max(1, Math.ceil(left / 1000)) * 1000));
}
