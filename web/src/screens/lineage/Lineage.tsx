import { Divider, Flex, Paper, SegmentedControl, Select, Stack, Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { Network, Search } from "lucide-react";
import { useState } from "react";
import { useSearchParams } from "react-router";

import { answer, api, type Schemas } from "@/api/client";
import { useWorkflows } from "@/api/queries";
import { useWorkspace } from "@/app/session";
import { defineText } from "@/text";
import { Empty } from "@/ui/Empty";
import { Loaded } from "@/ui/Loaded";
import { Page } from "@/ui/Page";

import { fullName } from "./drawing";
import { LineageGraph } from "./LineageGraph";
import { Legend } from "./links";
import { WorkflowPanel } from "./WorkflowPanel";

const useText = defineText({
  title: ["Lineage", "血缘"],
  around: ["Around one workflow", "以某个工作流为中心"],
  whole: ["Whole workspace", "整个工作空间"],
  direction: ["Direction", "方向"],
  upstream: ["Upstream", "上游"],
  both: ["Both", "上下游"],
  downstream: ["Downstream", "下游"],
  details: ["Details", "详情"],
  choose: [
    "Arrows lead to what follows. Select a workflow to see its links, open it or rerun it.",
    "箭头指向下游。选中一个工作流，可查看其上下游、打开或重跑。",
  ],
  empty: ["No workflows yet", "还没有工作流"],
  emptyHint: [
    "Lineage draws itself from dependencies, sub-workflows and topics.",
    "血缘会根据依赖、子工作流和主题自动生成。",
  ],
});

const DIRECTIONS = ["upstream", "both", "downstream"] as const;

export default function Lineage() {
  const [text, { name: ws }, [search, setSearch]] = [useText(), useWorkspace(), useSearchParams()];
  const workflow = search.get("workflow") || undefined;
  const direction = DIRECTIONS.find((it) => it === search.get("direction")) ?? "both";
  const workflows = useWorkflows(ws);
  const lineage = useQuery({
    // A change in any workspace can add a neighbour.
    queryKey: ["workflows", null, "lineage", ws, workflow, direction],
    queryFn: () =>
      answer(
        api.GET("/api/v1/workspaces/{ws}/lineage", {
          params: { path: { ws }, query: { workflow, direction } },
        }),
      ),
  });
  const controls = (
    <>
      {workflow && (
        <SegmentedControl
          aria-label={text.direction}
          value={direction}
          data={DIRECTIONS.map((value) => ({ value, label: text[value] }))}
          onChange={(direction) => setSearch({ workflow, direction })}
        />
      )}
      <Select
        aria-label={text.around}
        placeholder={text.whole}
        w={300}
        leftSection={<Search size={15} />}
        data={workflows.data?.map(({ name }) => name)}
        value={workflow ?? null}
        onChange={(workflow) => setSearch(workflow ? { workflow, direction } : {})}
        clearButtonProps={{ "aria-label": text.whole }}
        limit={100}
        searchable
        clearable
      />
    </>
  );
  return (
    <Page title={text.title} actions={controls} fills>
      <Loaded query={lineage}>
        {(lineage) =>
          lineage.workflows.length === 0 ? (
            <Empty icon={Network} title={text.empty} hint={text.emptyHint} />
          ) : (
            <Explorer
              key={`${ws}/${workflow}/${direction}`}
              lineage={lineage}
              centre={workflow && `${ws}/${workflow}`}
            />
          )
        }
      </Loaded>
    </Page>
  );
}

function Explorer({ lineage, centre }: { lineage: Schemas["Lineage"]; centre: string | undefined }) {
  const [text, [selected, select]] = [useText(), useState(centre)];
  const workflow = lineage.workflows.find((it) => fullName(it) === selected);
  return (
    <Flex flex={1} mih={0} gap="sm">
      <Paper flex={1} style={{ overflow: "hidden" }}>
        <LineageGraph lineage={lineage} selected={workflow && selected} onSelect={select} />
      </Paper>
      <Paper component="aside" aria-label={text.details} w={300} p="md" style={{ overflow: "auto" }}>
        <Stack>
          {workflow ? (
            <WorkflowPanel workflow={workflow} links={lineage.edges} onSelect={select} />
          ) : (
            <Text c="dimmed">{text.choose}</Text>
          )}
          <Divider />
          <Legend />
        </Stack>
      </Paper>
    </Flex>
  );
}
