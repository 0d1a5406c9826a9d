import { Anchor, Group } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { ChevronRight } from "lucide-react";
import { Link } from "react-router";

import type { Schemas } from "@/api/client";
import { readRun } from "@/api/run";
import { paths } from "@/app/paths";
import { defineText } from "@/text";

const useText = defineText({ trail: ["Breadcrumbs", "导航路径"], runs: ["Runs", "运行记录"] });

/** The way back up, through the runs that led to this one. */
export function Trail({ run }: { run: Schemas["Run"] }) {
  const text = useText();
  return (
    <Group component="nav" aria-label={text.trail} gap={4} c="dimmed">
      <Anchor component={Link} to={paths.runs(run.workspace)}>
        {text.runs}
      </Anchor>
      {run.parent && <Parent id={run.parent} child={run.id} />}
      <ChevronRight size={14} />
      <span aria-current="page">#{run.id}</span>
    </Group>
  );
}

/** One that the user may not see is only a number. */
function Parent({ id, child }: { id: number; child: number }) {
  const { data } = useQuery({
    queryKey: ["parent", id, child],
    queryFn: async () => {
      const { tasks, ...run } = await readRun(id);
      return { ...run, task: tasks?.find(({ runs }) => runs?.includes(child))?.name };
    },
  });
  return (
    <>
      {data?.parent && <Parent id={data.parent} child={id} />}
      <ChevronRight size={14} />
      {data ? (
        <Anchor component={Link} to={paths.run(data.workspace, id, data.task)}>
          {data.trigger === "rerun" ? data.workflow : `${data.workflow} #${id}`}
        </Anchor>
      ) : (
        `#${id}`
      )}
    </>
  );
}
