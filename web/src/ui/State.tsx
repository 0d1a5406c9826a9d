import { Badge } from "@mantine/core";
import {
  Ban,
  CircleCheck,
  CircleDashed,
  CircleHelp,
  CirclePause,
  CircleStop,
  CircleX,
  Hourglass,
  LoaderCircle,
  type LucideIcon,
  SkipForward,
  TimerOff,
} from "lucide-react";

import type { Schemas } from "@/api/client";
import { defineText } from "@/text";

export type State = Schemas["RunState"] | Schemas["TaskState"] | Schemas["AttemptState"];

/** Each has a shape as well as a colour. */
export const LOOKS: Record<State, { color: string; icon: LucideIcon }> = {
  pending: { color: "gray", icon: CircleDashed },
  queued: { color: "yellow", icon: Hourglass },
  waiting: { color: "yellow", icon: Hourglass },
  running: { color: "blue", icon: LoaderCircle },
  pausing: { color: "violet", icon: CirclePause },
  paused: { color: "violet", icon: CirclePause },
  stopping: { color: "gray", icon: CircleStop },
  stopped: { color: "gray", icon: CircleStop },
  succeeded: { color: "teal", icon: CircleCheck },
  failed: { color: "red", icon: CircleX },
  timed_out: { color: "red", icon: TimerOff },
  lost: { color: "orange", icon: CircleHelp },
  skipped: { color: "gray", icon: SkipForward },
  upstream_failed: { color: "orange", icon: Ban },
};

export const useStateText = defineText({
  pending: ["Pending", "未开始"],
  queued: ["Queued", "排队中"],
  waiting: ["Waiting", "等待中"],
  running: ["Running", "运行中"],
  pausing: ["Pausing", "暂停中"],
  paused: ["Paused", "已暂停"],
  stopping: ["Stopping", "停止中"],
  stopped: ["Stopped", "已停止"],
  succeeded: ["Succeeded", "成功"],
  failed: ["Failed", "失败"],
  timed_out: ["Timed out", "超时"],
  lost: ["Lost", "失联"],
  skipped: ["Skipped", "已跳过"],
  upstream_failed: ["Upstream failed", "上游失败"],
});

export function stateColor(state: State): string {
  return `var(--mantine-color-${LOOKS[state].color}-text)`;
}

export function StateIcon({ state, size = 16 }: { state: State; size?: number }) {
  const Icon = LOOKS[state].icon;
  return (
    <Icon
      role="img"
      aria-label={useStateText()[state]}
      size={size}
      color={stateColor(state)}
      className={state === "running" ? "spinning" : undefined}
      style={{ flex: "none" }}
    />
  );
}

export function StateBadge({ state, size }: { state: State; size?: "sm" | "md" | "lg" }) {
  const { color, icon: Icon } = LOOKS[state];
  return (
    <Badge
      color={color}
      size={size}
      miw="max-content"
      leftSection={
        <Icon size={size === "lg" ? 15 : 13} className={state === "running" ? "spinning" : undefined} />
      }
    >
      {useStateText()[state]}
    </Badge>
  );
}
