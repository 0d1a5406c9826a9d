import { Button, Group, MultiSelect, Select, TextInput } from "@mantine/core";
import { useState } from "react";

import { useWorkflows } from "@/api/queries";
import { useWorkspace } from "@/app/session";
import { defineText, useCommonText } from "@/text";
import { useTriggerText } from "@/ui/RunKind";
import { useStateText } from "@/ui/State";

import { useFilters } from "./filters";
import { ACTIVE } from "./runs";

const useText = defineText({
  any: ["Any", "全部"],
  trigger: ["Trigger", "触发方式"],
  from: ["Planned from", "计划时间起"],
  to: ["Planned until", "计划时间止"],
  clear: ["Clear filters", "清除筛选"],
  noMatch: ["No workflow has that name", "没有同名的工作流"],
});
const STATES = ["failed", "succeeded", "stopped", ...ACTIVE] as const;

export function RunFilters() {
  const [text, common, states, triggers] = [useText(), useCommonText(), useStateText(), useTriggerText()];
  const [filters, setFilters] = useFilters();
  const names = useWorkflows(useWorkspace().name).data?.map(({ name }) => name) ?? [];
  return (
    <Group gap="sm" align="flex-end">
      <Select
        label={common.workflow}
        placeholder={text.any}
        w={240}
        data={[...new Set(filters.workflow ? [...names, filters.workflow] : names)]}
        value={filters.workflow ?? null}
        onChange={(workflow) => setFilters({ ...filters, workflow: workflow ?? undefined })}
        nothingFoundMessage={text.noMatch}
        limit={200}
        searchable
        clearable
      />
      <MultiSelect<string>
        label={common.state}
        placeholder={filters.state ? undefined : text.any}
        miw={200}
        data={STATES.map((value) => ({ value, label: states[value] }))}
        value={[...new Set(filters.state?.split(","))]}
        onChange={(chosen) => setFilters({ ...filters, state: chosen.join(",") })}
        clearable
      />
      <Select
        label={text.trigger}
        placeholder={text.any}
        w={150}
        data={Object.entries(triggers).map(([value, label]) => ({ value, label }))}
        value={filters.trigger ?? null}
        onChange={(trigger) => setFilters({ ...filters, trigger: trigger ?? undefined })}
        clearable
      />
      <DayInput label={text.from} day={filters.from} onChange={(from) => setFilters({ ...filters, from })} />
      <DayInput label={text.to} day={filters.to} onChange={(to) => setFilters({ ...filters, to })} />
      {Object.keys(filters).length > 0 && (
        <Button variant="subtle" onClick={() => setFilters({})}>
          {text.clear}
        </Button>
      )}
    </Group>
  );
}

function DayInput({
  label,
  day,
  onChange,
}: {
  label: string;
  day?: string;
  onChange: (day: string) => void;
}) {
  // A year that is being typed passes through 0002, 0020 and 0202.
  const [typed, setTyped] = useState<string>();
  return (
    <TextInput
      type="date"
      label={label}
      w={150}
      max="9999-12-31"
      value={typed ?? day?.slice(0, 10) ?? ""}
      onChange={({ target: { value } }) => {
        setTyped(value);
        if (!value.startsWith("0")) onChange(value);
      }}
      onBlur={() => setTyped(undefined)}
    />
  );
}
