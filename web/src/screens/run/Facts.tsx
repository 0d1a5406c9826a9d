import { Anchor, Group, Text } from "@mantine/core";
import type { ReactNode } from "react";
import { Link } from "react-router";

import type { Schemas } from "@/api/client";
import { paths } from "@/app/paths";
import { defineText, useCommonText } from "@/text";
import { useTriggerText } from "@/ui/RunKind";
import { Duration, Time } from "@/ui/Time";

const useText = defineText({
  trigger: ["Trigger", "触发方式"],
  version: ["Version", "版本"],
  history: ["History", "历史"],
  design: ["Design", "设计"],
});

export function Fact({ name, children }: { name: string; children: ReactNode }) {
  return (
    <Text span c="dimmed">
      {name}{" "}
      <Text span c="var(--mantine-color-text)">
        {children}
      </Text>
    </Text>
  );
}

export function Facts({ run }: { run: Schemas["Run"] }) {
  const [text, common, triggers] = [useText(), useCommonText(), useTriggerText()];
  const link = (screen: "workflow" | "history" | "versions", label: ReactNode) => (
    <Anchor component={Link} to={paths[screen](run.workspace, run.workflow)}>
      {label}
    </Anchor>
  );
  return (
    <Group gap="2px 20px">
      <Fact name={common.plannedAt}>
        <Time at={run.planned_at} />
      </Fact>
      <Fact name={common.startedAt}>
        <Time at={run.started_at} />
      </Fact>
      <Fact name={common.duration}>
        <Duration from={run.started_at} to={run.ended_at} />
      </Fact>
      <Fact name={text.trigger}>{triggers[run.trigger]}</Fact>
      {link("versions", `${text.version} ${run.version}`)}
      {link("workflow", text.design)}
      {link("history", text.history)}
    </Group>
  );
}
