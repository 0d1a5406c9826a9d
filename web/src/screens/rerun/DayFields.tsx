import { Button, CloseButton, Group, Input, Stack, TextInput } from "@mantine/core";
import { Plus } from "lucide-react";

import { defineText } from "@/text";

import type { DayRange, DraftProps } from "./draft";

const useText = defineText({
  business: ["Business dates", "业务日期"],
  businessHint: [
    "The days that the data is about. For one day, give only the first.",
    "数据所属的日期，结束日期可不填。",
  ],
  planned: ["Days of planned times", "计划时间所在日期"],
  plannedHint: ["One run for each tick of these days.", "这些日期内的每个调度时间各运行一次。"],
  from: ["First day", "开始日期"],
  to: ["Last day", "结束日期"],
  more: ["More dates", "添加日期"],
  remove: ["Remove these dates", "移除这些日期"],
});

export function DayFields({ draft: { way, days }, change }: DraftProps) {
  const text = useText();
  const meaning = way === "backfill" ? "planned" : "business";
  const edit = (row: number, range: DayRange) => change({ days: days.with(row, range) });
  return (
    <Input.Wrapper label={text[meaning]} labelElement="div" description={text[`${meaning}Hint`]}>
      <Stack gap={6} mt={6}>
        {days.map((range, row) => (
          <Group key={row} gap={6} wrap="nowrap">
            {(["from", "to"] as const).map((end) => (
              <TextInput
                key={end}
                type="date"
                flex={1}
                aria-label={text[end]}
                min={end === "to" ? range.from : undefined}
                max="9999-12-31"
                value={range[end]}
                onChange={(event) => edit(row, { ...range, [end]: event.target.value })}
              />
            ))}
            {days.length > 1 && (
              <CloseButton
                aria-label={text.remove}
                onClick={() => change({ days: days.toSpliced(row, 1) })}
              />
            )}
          </Group>
        ))}
      </Stack>
      <Button
        mt={6}
        variant="subtle"
        size="compact-xs"
        leftSection={<Plus size={13} />}
        onClick={() => change({ days: [...days, { from: "", to: "" }] })}
      >
        {text.more}
      </Button>
    </Input.Wrapper>
  );
}
