import { Badge } from "@mantine/core";
import { Navigate, useLocation, useParams } from "react-router";

import type { Schemas } from "@/api/client";
import { useRun } from "@/api/run";
import { paths } from "@/app/paths";
import { useMay, useWorkspace } from "@/app/session";
import { defineText } from "@/text";
import { Loaded } from "@/ui/Loaded";
import { Page } from "@/ui/Page";
import { StateBadge } from "@/ui/State";

import { Facts } from "./Facts";
import { Panes } from "./Panes";
import { RunActions } from "./RunActions";
import { Trail } from "./Trail";
import { Why } from "./Why";

const useModeText = defineText({
  partial: ["Partial run", "部分运行"],
  test: ["Test run", "测试运行"],
  dry: ["Dry run", "空跑"],
  marked: ["Marked as done", "标记为完成"],
  imported: ["Imported", "导入的记录"],
});

export default function Run() {
  const run = useRun(Number(useParams().id));
  return <Loaded query={run}>{(run) => <RunPage key={run.id} run={run} />}</Loaded>;
}

function RunPage({ run }: { run: Schemas["Run"] }) {
  const [modes, maySteer, { name: ws }, { search }] = [
    useModeText(),
    useMay("operator"),
    useWorkspace(),
    useLocation(),
  ];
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
          {run.mode !== "normal" && (
            <Badge color="gray" variant="outline">
              {modes[run.mode]}
            </Badge>
          )}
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
