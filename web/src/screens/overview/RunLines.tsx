import { Badge, Group, Progress } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { UserCheck } from "lucide-react";

import { answer, api } from "@/api/client";
import { paths } from "@/app/paths";
import { pathOf, type Run } from "@/screens/history/runs";
import { defineText } from "@/text";
import { ModeBadge } from "@/ui/RunKind";
import { StateIcon, useStateText } from "@/ui/State";
import { Duration, Time } from "@/ui/Time";

import { type Active, needsApproval } from "./activity";
import { Line } from "./Lines";

const useText = defineText({
  approval: ["Needs approval", "待审批"],
  progress: ["Tasks that have ended", "已结束的任务"],
});

function about(run: Run) {
  return {
    to: pathOf(run),
    icon: <StateIcon state={run.state} />,
    workflow: run.workflow,
    id: run.id,
    badge: <ModeBadge mode={run.mode} />,
    figure: <Duration from={run.started_at} to={run.ended_at} />,
  };
}

export function RunningLine({ active: { run, busy, progress } }: { active: Active }) {
  const text = useText();
  const note = progress && (
    <Group gap="xs">
      <Progress aria-label={text.progress} w={64} size="sm" value={(100 * progress.ended) / progress.total} />
      {progress.ended}/{progress.total}
    </Group>
  );
  return <Line {...about(run)} detail={busy.slice(0, 20).join(", ")} note={note} />;
}

export function WaitingLine({ active }: { active: Active }) {
  const [text, states, { run, held }] = [useText(), useStateText(), active];
  const approval = needsApproval(active) && {
    badge: (
      <Badge color="orange" miw="max-content" leftSection={<UserCheck size={13} />}>
        {text.approval}
      </Badge>
    ),
  };
  return (
    <Line
      {...about(run)}
      {...approval}
      to={held ? paths.run(run.workspace, run.id, held.name) : pathOf(run)}
      icon={<StateIcon state={run.state === "running" ? "waiting" : run.state} />}
      detail={held ? `${held.name}: ${held.reason ?? states.waiting}` : (run.reason ?? states[run.state])}
    />
  );
}

export function FailedLine({ run }: { run: Run }) {
  // The cause of one failure does not change, so it is read once.
  const { data: why } = useQuery({
    queryKey: ["failure", run.id, run.ended_at],
    queryFn: () => answer(api.GET("/api/v1/runs/{id}/why", { params: { path: { id: run.id } } })),
  });
  return (
    <Line
      {...about(run)}
      detail={why?.steps.at(-1)?.text ?? run.reason}
      figure={<Time at={run.ended_at} />}
    />
  );
}
