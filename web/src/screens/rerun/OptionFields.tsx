import { Checkbox, Group, NumberInput, Select, Stack, TagsInput, Textarea, TextInput } from "@mantine/core";

import { useWorkflows } from "@/api/queries";
import { useWorkspace } from "@/app/session";
import { defineText } from "@/text";

import { type DraftProps, readParams } from "./draft";

const useText = defineText({
  parallel: ["Dates at once", "日期并行数"],
  parallelHint: ["For each workflow.", "每个工作流同时运行的日期数。"],
  exclude: ["Leave out", "排除工作流"],
  excludeHint: ["With whatever is reached only through them.", "仅经由它们关联到的工作流也会被排除。"],
  paramName: ["Date parameter", "日期参数"],
  format: ["Written as", "日期格式"],
  params: ["Parameters of every run", "所有运行的参数"],
  badParams: ["Write each line as name=value.", "每行请写成 名称=值。"],
  reverse: ["Newest date first", "从最新日期开始"],
  urgent: ["Urgent", "紧急"],
  urgentHint: [
    "Competes for slots, instead of yielding to other runs.",
    "与其他运行同等争用槽位，不再让行。",
  ],
});

const FORMATS = { dashed: "yyyy-MM-dd", compact: "yyyyMMdd" };

export function OptionFields({ draft, change }: DraftProps) {
  const [text, workflows] = [useText(), useWorkflows(useWorkspace().name)];
  return (
    <Stack gap="sm">
      <NumberInput
        label={text.parallel}
        description={text.parallelHint}
        min={1}
        allowDecimal={false}
        allowNegative={false}
        value={draft.parallel}
        onChange={(parallel) => change({ parallel })}
      />
      <TagsInput
        label={text.exclude}
        description={text.excludeHint}
        data={workflows.data?.map(({ name }) => name)}
        limit={100}
        splitChars={[]}
        value={draft.exclude}
        onChange={(exclude) => change({ exclude })}
      />
      {draft.way !== "backfill" && (
        <Group grow gap="xs">
          <TextInput
            label={text.paramName}
            placeholder="biz_date"
            value={draft.paramName}
            onChange={(event) => change({ paramName: event.target.value })}
          />
          <Select
            label={text.format}
            data={Object.values(FORMATS)}
            allowDeselect={false}
            value={draft.compactDates ? FORMATS.compact : FORMATS.dashed}
            onChange={(format) => change({ compactDates: format === FORMATS.compact })}
          />
        </Group>
      )}
      <Textarea
        label={text.params}
        placeholder="name=value"
        rows={2}
        resize="vertical"
        spellCheck={false}
        error={!readParams(draft.params) && text.badParams}
        value={draft.params}
        onChange={(event) => change({ params: event.target.value })}
      />
      <Checkbox
        label={text.reverse}
        checked={draft.reverse}
        onChange={(event) => change({ reverse: event.target.checked })}
      />
      <Checkbox
        label={text.urgent}
        description={text.urgentHint}
        checked={draft.urgent}
        onChange={(event) => change({ urgent: event.target.checked })}
      />
    </Stack>
  );
}
