import { Navigate, useLocation, useParams } from "react-router";

import type { Schemas } from "@/api/client";
import { useRun } from "@/api/run";
import { paths } from "@/app/paths";
import { useMay, useWorkspace } from "@/app/session";
import { Loaded } from "@/ui/Loaded";
import { Page } from "@/ui/Page";
import { ModeBadge } from "@/ui/RunKind";
import { StateBadge } from "@/ui/State";

import { Facts } from "./Facts";
import { Panes } from "./Panes";
import { RunActions } from "./RunActions";
import { Trail } from "./Trail";
import { Why } from "./Why";

export default function Run() {
  const run = useRun(Number(useParams().id));
  return <Loaded query={run}>{(run) => <RunPage key={run.id} run={run} />}</Loaded>;
}

function RunPage({ run }: { run: Schemas["Run"] }) {
  const [maySteer, { name: ws }, { search }] = [useMay("operator"), useWorkspace(), useLocation()];
  if (run.trigger === "rerun") return <Navigate to={paths.rerun(run.workspace, run.id)} replace />;
  if (run.workspace !== ws) return <Navigate to={paths.run(run.workspace, run.id) + search} replace />;
  return (
    <Page
      fills
      title={run.workflow}
      above={<Trail run={run} />}
      beside={
        <>
          <StateBadge state={run.state} size="lg" />
          <ModeBadge mode={run.mode} />
        </>
      }
      description={<Facts run={run} />}
      actions={maySteer && <RunActions run={run} />}
    >
      <Why run={run} />
      <Panes run={run} />
    </Page>
  );
}
