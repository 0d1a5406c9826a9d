import { Accordion, Grid, Paper, SegmentedControl, Stack } from "@mantine/core";
import { useState } from "react";
import { useSearchParams } from "react-router";

import { useMay, useWorkspace } from "@/app/session";
import { defineText } from "@/text";
import { Page } from "@/ui/Page";
import { formatTime } from "@/ui/Time";

import { DayFields } from "./DayFields";
import { type Draft, newDraft, requestOf } from "./draft";
import { OptionFields } from "./OptionFields";
import { usePlanFile } from "./planFile";
import { PlanFileFields } from "./PlanFileFields";
import { PlanSection } from "./PlanSection";
import { RecentReruns } from "./RecentReruns";
import { WorkflowFields } from "./WorkflowFields";

const useText = defineText({
  title: ["Reruns and backfills", "重跑与补数"],
  way: ["What to run", "运行方式"],
  lineage: ["By lineage", "按血缘重跑"],
  file: ["By plan file", "按计划文件"],
  backfill: ["Backfill", "补数"],
  options: ["Options", "更多选项"],
});

const WAYS = ["lineage", "file", "backfill"] as const;
const DAY_MS = 86_400_000;

export default function NewRerun() {
  const [text, { name: ws }, workflow] = [useText(), useWorkspace(), useSearchParams()[0].get("workflow")];
  return (
    <Page title={text.title}>
      {useMay("operator") ? <Planner key={`${ws}/${workflow}`} workflow={workflow} /> : <RecentReruns />}
    </Page>
  );
}

function Planner({ workflow }: { workflow: string | null }) {
  const [text, file, { timezone }] = [useText(), usePlanFile(), useWorkspace()];
  const [draft, setDraft] = useState(() =>
    newDraft(workflow, formatTime(Date.now() - DAY_MS, timezone).slice(0, 10)),
  );
  const fields = {
    draft,
    change: (changes: Partial<Draft>) => setDraft((draft) => ({ ...draft, ...changes })),
  };
  return (
    <Grid>
      <Grid.Col span={{ base: 12, md: 4 }}>
        <Paper>
          <Stack p="md">
            <SegmentedControl
              aria-label={text.way}
              value={draft.way}
              data={WAYS.map((value) => ({ value, label: text[value] }))}
              onChange={(way) => fields.change({ way })}
            />
            {draft.way === "file" ? <PlanFileFields file={file} /> : <WorkflowFields {...fields} />}
            <DayFields {...fields} />
          </Stack>
          <Accordion style={{ borderTop: "1px solid var(--line)" }}>
            <Accordion.Item value="options" bd={0}>
              <Accordion.Control fz="sm">{text.options}</Accordion.Control>
              <Accordion.Panel>
                <OptionFields {...fields} />
              </Accordion.Panel>
            </Accordion.Item>
          </Accordion>
        </Paper>
      </Grid.Col>
      <Grid.Col span={{ base: 12, md: 8 }} miw={0}>
        <Stack>
          <PlanSection request={requestOf(draft, file.layers)} />
          <RecentReruns />
        </Stack>
      </Grid.Col>
    </Grid>
  );
}
