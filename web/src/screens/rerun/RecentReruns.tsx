import { Anchor, Table } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { History } from "lucide-react";
import { Link } from "react-router";

import { answer, api } from "@/api/client";
import { paths } from "@/app/paths";
import { useWorkspace } from "@/app/session";
import { defineText, useCommonText } from "@/text";
import { Empty } from "@/ui/Empty";
import { Loaded } from "@/ui/Loaded";
import { Section } from "@/ui/Page";
import { StateBadge } from "@/ui/State";
import { Duration, Time } from "@/ui/Time";

import { useRerunName } from "./names";

const useText = defineText({
  title: ["Recent reruns and backfills", "最近的重跑与补数"],
  all: ["Show all", "查看全部"],
  empty: ["None yet", "暂无记录"],
});

const FILTER = { trigger: "rerun" } as const;

export function RecentReruns() {
  const [text, common, nameOf, { name: ws }] = [useText(), useCommonText(), useRerunName(), useWorkspace()];
  const recent = useQuery({
    queryKey: ["runs", ws, "reruns"],
    async queryFn() {
      const params = { path: { ws }, query: { ...FILTER, limit: 8 } };
      return (await answer(api.GET("/api/v1/workspaces/{ws}/runs", { params }))).items;
    },
  });
  const toAll = (
    <Anchor component={Link} to={paths.runs(ws, FILTER)}>
      {text.all}
    </Anchor>
  );
  return (
    <Section title={text.title} actions={Boolean(recent.data?.length) && toAll}>
      <Loaded query={recent} empty={<Empty compact icon={History} title={text.empty} />}>
        {(runs) => (
          <Table verticalSpacing={6}>
            <Table.Thead>
              <Table.Tr>
                {[common.run, common.state, common.startedAt, common.duration].map((heading) => (
                  <Table.Th key={heading}>{heading}</Table.Th>
                ))}
              </Table.Tr>
            </Table.Thead>
            <Table.Tbody>
              {runs.map((run) => (
                <Table.Tr key={run.id}>
                  <Table.Td>
                    <Anchor component={Link} to={paths.rerun(ws, run.id)}>
                      {nameOf(run)}
                    </Anchor>
                  </Table.Td>
                  <Table.Td>
                    <StateBadge state={run.state} />
                  </Table.Td>
                  <Table.Td>
                    <Time at={run.started_at} />
                  </Table.Td>
                  <Table.Td>
                    <Duration from={run.started_at} to={run.ended_at} />
                  </Table.Td>
                </Table.Tr>
              ))}
            </Table.Tbody>
          </Table>
        )}
      </Loaded>
    </Section>
  );
}
