import { Button } from "@mantine/core";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { CalendarRange, ListChecks } from "lucide-react";
import { Link } from "react-router";

import { usePathNames } from "@/app/pathNames";
import { paths } from "@/app/paths";
import { useWorkspace } from "@/app/session";
import { defineText } from "@/text";
import { Empty } from "@/ui/Empty";
import { Loaded } from "@/ui/Loaded";
import { Page } from "@/ui/Page";
import { WorkflowTabs } from "@/ui/WorkflowTabs";

import { DurationTrend } from "./DurationTrend";
import { readGrid } from "./grid";
import { Pager, useCursor } from "./Pager";
import { TasksByRun } from "./TasksByRun";

const useText = defineText({
  list: ["List its runs", "运行列表"],
  none: ["This workflow has not run yet", "此工作流还没有运行过"],
  noneHint: [
    "Each run will be a column here, with a cell for each task.",
    "每次运行会在这里显示为一列，每个任务一格。",
  ],
});

export default function History() {
  const { name = "" } = usePathNames();
  return <HistoryOf key={name} name={name} />;
}

function HistoryOf({ name }: { name: string }) {
  const [text, { name: ws }, cursor] = [useText(), useWorkspace(), useCursor()];
  const grid = useQuery({
    queryKey: ["runs", ws, "grid", name, cursor],
    queryFn: () => readGrid(ws, name, cursor),
    placeholderData: keepPreviousData,
  });
  const actions = (
    <>
      <Pager next={grid.data?.next} busy={grid.isPlaceholderData} olderFirst />
      <Button
        component={Link}
        to={paths.runs(ws, { workflow: name })}
        variant="default"
        size="xs"
        leftSection={<ListChecks size={14} />}
      >
        {text.list}
      </Button>
    </>
  );
  return (
    <Page title={name} beside={<WorkflowTabs name={name} active="history" />} actions={actions}>
      <Loaded query={grid}>
        {({ tasks, runs }) =>
          runs.length ? (
            <>
              <DurationTrend runs={runs.map(({ run }) => run).reverse()} />
              <TasksByRun tasks={tasks} columns={runs.toReversed()} />
            </>
          ) : (
            <Empty icon={CalendarRange} title={text.none} hint={text.noneHint} />
          )
        }
      </Loaded>
    </Page>
  );
}
