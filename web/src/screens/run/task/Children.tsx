import { Anchor, Group, Pagination, Stack, Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Link } from "react-router";

import type { Schemas } from "@/api/client";
import { readRun } from "@/api/run";
import { paths } from "@/app/paths";
import { defineText } from "@/text";
import { StateIcon } from "@/ui/State";
import { Duration } from "@/ui/Time";

import { Part } from "../Values";

const useText = defineText({
  title: (count: number) =>
    count === 1 ? ["Sub-workflow", "子工作流"] : [`${count} runs`, `${count} 个子运行`],
  previous: ["Previous page", "上一页"],
  next: ["Next page", "下一页"],
});

const PAGE = 8;

/** The runs that a `workflow` or a `foreach` task has started. */
export function Children({
  run,
  task,
  isLoop,
}: {
  run: Schemas["Run"];
  task: Schemas["Task"];
  isLoop: boolean;
}) {
  const [text, [page, setPage]] = [useText(), useState(1)];
  // The run's stream does not tell of each new item, since it would have to send all of them again.
  const isGrowing = isLoop && task.state === "running";
  const { data: fresh } = useQuery({
    queryKey: ["runs", run.workspace, "items", run.id, task.name],
    queryFn: async () => (await readRun(run.id)).tasks?.find(({ name }) => name === task.name)?.runs ?? [],
    enabled: isGrowing,
  });
  const ids = (isGrowing && fresh) || task.runs || [];
  if (ids.length === 0) return null;
  const pages = Math.ceil(ids.length / PAGE);
  const shown = Math.min(page, pages);
  return (
    <Part title={text.title(ids.length)}>
      <Stack gap={6}>
        {ids.slice((shown - 1) * PAGE, shown * PAGE).map((id) => (
          <Child key={id} id={id} />
        ))}
      </Stack>
      <Pagination
        size="sm"
        hideWithOnePage
        total={pages}
        value={shown}
        onChange={setPage}
        getControlProps={(control) => ({ "aria-label": control === "next" ? text.next : text.previous })}
      />
    </Part>
  );
}

function Child({ id }: { id: number }) {
  const { data: run, error } = useQuery({
    queryKey: ["runs", null, "child", id],
    queryFn: async () => ({ ...(await readRun(id)), tasks: undefined }),
    staleTime: 0,
  });
  if (!run) return <Text c="dimmed">{error?.message ?? `#${id}`}</Text>;
  const params = Object.entries(run.params).map(([name, value]) => `${name}=${value.slice(0, 200)}`);
  return (
    <Group gap="xs" wrap="nowrap" maw={720}>
      <StateIcon state={run.state} />
      <Anchor component={Link} to={paths.run(run.workspace, id)} fw={500} truncate flex="0 1 auto">
        {`${run.workflow} #${id}`}
      </Anchor>
      <Text c="dimmed" truncate flex={1}>
        {params.join("  ")}
      </Text>
      <Duration from={run.started_at} to={run.ended_at} />
    </Group>
  );
}
