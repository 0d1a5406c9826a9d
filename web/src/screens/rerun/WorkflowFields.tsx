import { Checkbox, MultiSelect, Select, Stack } from "@mantine/core";

import { useWorkflows } from "@/api/queries";
import { useWorkspace } from "@/app/session";
import { defineText, useCommonText } from "@/text";

import type { DraftProps } from "./draft";

const useText = defineText({
  workflows: ["Workflows", "工作流"],
  nothing: ["No such workflow", "没有匹配的工作流"],
  downstream: ["With everything downstream", "包含所有下游"],
  upstream: ["With everything upstream", "包含所有上游"],
});

export function WorkflowFields({ draft, change }: DraftProps) {
  const [text, common, workflows] = [useText(), useCommonText(), useWorkflows(useWorkspace().name)];
  const list = {
    data: workflows.data?.map(({ name }) => name),
    error: workflows.error?.message,
    placeholder: common.search,
    nothingFoundMessage: workflows.isPending ? common.loading : text.nothing,
    searchable: true,
    limit: 100,
  };
  const isBackfill = draft.way === "backfill";
  return (
    <Stack gap="xs">
      {isBackfill ? (
        <Select
          {...list}
          label={common.workflow}
          value={draft.backfilled}
          onChange={(backfilled) => change({ backfilled })}
        />
      ) : (
        <MultiSelect
          {...list}
          label={text.workflows}
          value={draft.workflows}
          onChange={(workflows) => change({ workflows })}
        />
      )}
      <Checkbox
        label={text.downstream}
        checked={draft.downstream}
        onChange={(event) => change({ downstream: event.target.checked })}
      />
      {!isBackfill && (
        <Checkbox
          label={text.upstream}
          checked={draft.upstream}
          onChange={(event) => change({ upstream: event.target.checked })}
        />
      )}
    </Stack>
  );
}
