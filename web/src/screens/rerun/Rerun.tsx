import { Anchor, Group } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { Link, useParams } from "react-router";

import { answer, api, type Schemas } from "@/api/client";
import { useRun } from "@/api/run";
import { paths } from "@/app/paths";
import { useMay, useWorkspace } from "@/app/session";
import { defineText, useCommonText } from "@/text";
import { Loaded } from "@/ui/Loaded";
import { Page } from "@/ui/Page";
import { StateBadge } from "@/ui/State";
import { Duration, Time } from "@/ui/Time";

import { Board } from "./Board";
import { useRerunName } from "./names";
import { Steering } from "./Steering";

const useText = defineText({ all: ["Reruns and backfills", "重跑与补数"] });

export default function Rerun() {
  const id = Number(useParams().id);
  const run = useRun(id);
  const plan = useQuery({
    queryKey: ["plan", id],
    queryFn: () => answer(api.GET("/api/v1/runs/{id}/plan", { params: { path: { id } } })),
    // It never changes, and can have many megabytes.
    staleTime: "static",
  });
  return (
    <Loaded query={plan}>
      {(plan) => <Loaded query={run}>{(run) => <RerunPage run={run} plan={plan} />}</Loaded>}
    </Loaded>
  );
}

function RerunPage({ run, plan }: { run: Schemas["Run"]; plan: Schemas["Plan"] }) {
  const [text, common, nameOf, { name: ws }] = [useText(), useCommonText(), useRerunName(), useWorkspace()];
  return (
    <Page
      fills
      title={nameOf(run)}
      above={
        <Anchor component={Link} to={paths.newRerun(ws)} w="fit-content">
          {text.all}
        </Anchor>
      }
      beside={<StateBadge state={run.state} size="lg" />}
      description={
        <Group gap="lg">
          <span>
            {common.startedAt} <Time at={run.started_at} />
          </span>
          <span>
            {common.duration} <Duration from={run.started_at} to={run.ended_at} />
          </span>
          {run.reason && <span>{run.reason}</span>}
        </Group>
      }
      actions={useMay("operator") && <Steering run={run} />}
    >
      <Board plan={plan} tasks={run.tasks} />
    </Page>
  );
}
