import { Box, Paper } from "@mantine/core";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { ListChecks, SearchX } from "lucide-react";
import { useState } from "react";

import { useMay, useWorkspace } from "@/app/session";
import { defineText } from "@/text";
import { Empty } from "@/ui/Empty";
import { Loaded } from "@/ui/Loaded";
import { Page } from "@/ui/Page";
import { useZone } from "@/ui/Time";

import { BulkActions } from "./BulkActions";
import { type Filters, queryOf, useFilters } from "./filters";
import { Pager, useCursor } from "./Pager";
import { RunFilters } from "./RunFilters";
import { listRuns, type Run } from "./runs";
import { RunTable, type Selection } from "./RunTable";

const useText = defineText({
  title: ["Runs", "运行记录"],
  none: ["Nothing has run yet", "还没有运行记录"],
  noneHint: [
    "Start a workflow, or give it a schedule or an event trigger.",
    "请启动一个工作流，或为它设置定时或事件触发。",
  ],
  noMatch: ["No run matches", "没有符合条件的运行"],
  noMatchHint: ["Widen or clear the filters.", "请放宽或清除筛选条件。"],
});
const PAGE_SIZE = 50;

export default function Runs() {
  const [text, [filters]] = [useText(), useFilters()];
  return (
    <Page title={text.title}>
      <RunFilters />
      {/* Other filters begin with nothing selected. */}
      <RunList key={JSON.stringify(filters)} filters={filters} />
    </Page>
  );
}

function RunList({ filters }: { filters: Filters }) {
  const [text, { name: ws }, mayOperate] = [useText(), useWorkspace(), useMay("operator")];
  const query = { ...queryOf(filters, useZone()), cursor: useCursor(), limit: PAGE_SIZE };
  const page = useQuery({
    queryKey: ["runs", ws, "list", query],
    queryFn: () => listRuns(ws, query),
    placeholderData: keepPreviousData,
  });
  const selection = useSelection(page.data?.items ?? []);
  const empty = Object.keys(filters).length ? (
    <Empty icon={SearchX} title={text.noMatch} hint={text.noMatchHint} />
  ) : (
    <Empty icon={ListChecks} title={text.none} hint={text.noneHint} />
  );
  return (
    <>
      <Paper style={{ overflow: "hidden" }}>
        {mayOperate && (
          <BulkActions selected={selection.runs} deselect={(runs) => selection.set(runs, false)} />
        )}
        <Loaded query={page}>
          {({ items }) =>
            items.length ? (
              <Box opacity={page.isPlaceholderData ? 0.5 : 1} style={{ overflowX: "auto" }}>
                <RunTable runs={items} selection={mayOperate ? selection : undefined} />
              </Box>
            ) : (
              empty
            )
          }
        </Loaded>
      </Paper>
      <Pager next={page.data?.next} busy={page.isPlaceholderData} />
    </>
  );
}

/** A run stays selected when it leaves the page, whether by paging or because newer ones have pushed it off. */
function useSelection(shown: Run[]): Selection & { runs: Run[] } {
  const [selected, setSelected] = useState<Run[]>([]);
  const isAmong = (runs: Run[], run: Run) => runs.some(({ id }) => id === run.id);
  return {
    runs: selected.map((run) => shown.find(({ id }) => id === run.id) ?? run),
    has: (run) => isAmong(selected, run),
    set: (runs, isSelected) =>
      setSelected((before) => [...before.filter((run) => !isAmong(runs, run)), ...(isSelected ? runs : [])]),
  };
}
