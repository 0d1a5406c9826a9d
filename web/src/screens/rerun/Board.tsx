import { Box, Flex, Group, Paper, SegmentedControl, Text, Title } from "@mantine/core";
import { ListFilter } from "lucide-react";
import { useMemo } from "react";
import { useSearchParams } from "react-router";

import type { Schemas } from "@/api/client";
import { defineText } from "@/text";
import { Empty } from "@/ui/Empty";
import { Section } from "@/ui/Page";

import { CellRuns } from "./CellRuns";
import { arrange, type Cell, countAll, countDone, type Row } from "./cells";
import { DateGrid } from "./DateGrid";
import { useLayerName } from "./names";
import { Summary } from "./Summary";

const useText = defineText({
  title: ["Dates by layer", "按日期和分层"],
  hint: ["Runs done, out of all", "已完成数 / 总数"],
  filter: ["Dates to show", "显示的日期"],
  all: ["All", "全部"],
  unfinished: ["Not done", "未完成"],
  failed: ["With failures", "有失败"],
  none: ["No such dates", "没有符合条件的日期"],
});

const FILTERS = {
  all: () => true,
  unfinished: ({ tally }: Row) => countDone(tally) < countAll(tally),
  failed: ({ tally }: Row) => tally.failed > 0,
};
const FILTER_NAMES = Object.keys(FILTERS) as (keyof typeof FILTERS)[];

/** The chosen cell and filter are in the address, so that the way back from a run leads to them. */
export function Board({ plan, tasks }: { plan: Schemas["Plan"]; tasks: Schemas["Task"][] | undefined }) {
  const [text, layerName, [search, setSearch]] = [useText(), useLayerName(), useSearchParams()];
  const remember = (values: Record<string, string>) =>
    setSearch({ ...Object.fromEntries(search), ...values }, { replace: true });
  const { rows, total } = useMemo(() => arrange(plan, tasks ?? []), [plan, tasks]);
  const filter = FILTER_NAMES.find((name) => name === search.get("show")) ?? "all";
  const shown = rows.filter(FILTERS[filter]);
  const chosen = rows.find(({ date }) => date === search.get("date"))?.cells.get(search.get("layer") ?? "");
  const selected = chosen ?? mostTelling(rows);
  return (
    <>
      <Summary tally={total} />
      <Flex flex={1} mih={0} gap="sm">
        <Paper flex={1} display="flex" style={{ flexDirection: "column", overflow: "hidden" }}>
          <Group px="md" py={8} gap="sm" style={{ borderBottom: "1px solid var(--line)" }}>
            <Title order={2}>{text.title}</Title>
            <Text c="dimmed" mr="auto">
              {text.hint}
            </Text>
            <SegmentedControl
              size="xs"
              aria-label={text.filter}
              value={filter}
              data={FILTER_NAMES.map((value) => ({
                value,
                label: `${text[value]} ${rows.filter(FILTERS[value]).length}`,
              }))}
              onChange={(show) => remember({ show })}
            />
          </Group>
          {shown.length === 0 ? (
            <Empty icon={ListFilter} title={text.none} />
          ) : (
            <DateGrid
              key={filter}
              layers={plan.layers}
              rows={shown}
              selected={selected}
              onSelect={({ date, layer }) => remember({ date, layer })}
            />
          )}
        </Paper>
        {selected && (
          <Box key={`${selected.date} ${selected.layer}`} w={400} display="grid">
            <Section title={`${selected.date} · ${layerName(selected.layer)}`}>
              <CellRuns cell={selected} />
            </Section>
          </Box>
        )}
      </Flex>
    </>
  );
}

/** The first failure, or else the first cell. */
function mostTelling(rows: Row[]): Cell | undefined {
  const cells = [...((rows.find(FILTERS.failed) ?? rows[0])?.cells.values() ?? [])];
  return cells.find(({ tally }) => tally.failed > 0) ?? cells[0];
}
