import { Badge, Group, Switch, Text, Tooltip } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { CalendarClock, Zap } from "lucide-react";

import { answer, api, type Schemas } from "@/api/client";
import { queries } from "@/api/queries";
import { useMay, useWorkspace } from "@/app/session";
import { defineText } from "@/text";
import { Time } from "@/ui/Time";

const useText = defineText({
  byHand: ["By hand", "手动启动"],
  schedules: (name: string) => [`Schedule of ${name}`, `${name} 的定时调度`],
  triggers: (name: string) => [`Trigger of ${name}`, `${name} 的事件触发`],
  listening: ["Listening", "监听中"],
  connecting: ["Connecting", "连接中"],
  off: ["Switched off", "已关闭"],
  suspended: ["Suspended", "已挂起"],
  blocked: ["Blocked", "受阻"],
});

const COLORS = { listening: "teal", connecting: "yellow", off: "gray", suspended: "orange", blocked: "red" };

interface Props {
  workflow: Schemas["WorkflowSummary"];
  trigger: Schemas["EventTrigger"] | undefined;
}

export function Starts({ workflow: { name, schedule, on_event }, trigger }: Props) {
  const text = useText();
  if (!schedule && !on_event) return <Text c="dimmed">{text.byHand}</Text>;
  return (
    <>
      {schedule && <Source of="schedules" workflow={name} said={schedule.when} isOn={schedule.enabled} />}
      {on_event && (
        <Source of="triggers" workflow={name} said={on_event} isOn={trigger && trigger.state !== "off"} />
      )}
    </>
  );
}

interface SourceProps {
  of: "schedules" | "triggers";
  workflow: string;
  said: string;
  isOn: boolean | undefined;
}

function Source({ of, workflow, said, isOn }: SourceProps) {
  const [text, { name: ws }] = [useText(), useWorkspace()];
  const flip = useMutation({
    async mutationFn(enabled: boolean) {
      await answer(
        api.PATCH(`/api/v1/workspaces/{ws}/${of}`, { params: { path: { ws } }, body: { enabled, workflow } }),
      );
    },
    // Or the switch would jump back until the list has been read again.
    onSuccess: () =>
      queries.invalidateQueries({ queryKey: [of === "schedules" ? "workflows" : "events", ws] }),
  });
  const Icon = of === "schedules" ? CalendarClock : Zap;
  return (
    <Group gap="xs" wrap="nowrap">
      {useMay("operator") && (
        <Switch
          size="xs"
          aria-label={text[of](workflow)}
          disabled={isOn === undefined}
          checked={flip.isPending ? flip.variables : Boolean(isOn)}
          onChange={({ target }) => flip.mutate(target.checked)}
        />
      )}
      <Icon size={15} color="var(--mantine-color-dimmed)" style={{ flex: "none" }} />
      <Text ff="monospace" fz={13} truncate title={said}>
        {said}
      </Text>
    </Group>
  );
}

export function Next({ workflow: { schedule }, trigger }: Props) {
  const text = useText();
  if (schedule?.enabled) return <Time at={schedule.next_at} />;
  const state = trigger?.state ?? (schedule && "off");
  if (!state) return "–";
  return (
    <Tooltip label={trigger?.reason} disabled={!trigger?.reason} multiline maw={400}>
      <Badge color={COLORS[state]} tabIndex={trigger?.reason ? 0 : undefined}>
        {text[state]}
      </Badge>
    </Tooltip>
  );
}
