import { Button, Group, Paper, SegmentedControl, Text, TextInput } from "@mantine/core";
import { Plus, Search, SearchX, Workflow } from "lucide-react";
import { useState } from "react";
import { Link, useSearchParams } from "react-router";

import type { Schemas } from "@/api/client";
import { useWorkflows } from "@/api/queries";
import { paths } from "@/app/paths";
import { useMay, useWorkspace } from "@/app/session";
import { defineText, useCommonText } from "@/text";
import { Empty } from "@/ui/Empty";
import { Loaded } from "@/ui/Loaded";
import { Page } from "@/ui/Page";

import { WorkflowTable } from "./WorkflowTable";

const useText = defineText({
  title: ["Workflows", "工作流"],
  create: ["New workflow", "新建工作流"],
  import: ["Import", "导入"],
  searchHint: ["Search names and descriptions", "搜索名称和描述"],
  all: ["All", "全部"],
  schedule: ["Scheduled", "定时调度"],
  event: ["On event", "事件触发"],
  manual: ["By hand", "手动启动"],
  count: (count: number) => [count === 1 ? "1 workflow" : `${count} workflows`, `共 ${count} 个工作流`],
  none: ["No workflows yet", "还没有工作流"],
  noneHint: [
    "Draw one here, import from DolphinScheduler or DataArts, or save files with iruka apply.",
    "可以在这里绘制，从 DolphinScheduler 或 DataArts 导入，或用 iruka apply 保存文件。",
  ],
  noMatch: ["No workflow matches", "没有匹配的工作流"],
});

const STARTS = {
  all: () => true,
  schedule: ({ schedule }) => Boolean(schedule),
  event: ({ on_event }) => Boolean(on_event),
  manual: ({ schedule, on_event }) => !schedule && !on_event,
} satisfies Record<string, (workflow: Schemas["WorkflowSummary"]) => boolean>;
const FILTERS = Object.keys(STARTS) as (keyof typeof STARTS)[];

export default function Workflows() {
  const [text, { name: ws }] = [useText(), useWorkspace()];
  const actions = useMay("developer") && (
    <>
      <Button variant="default" component={Link} to={paths.admin(ws, "import")}>
        {text.import}
      </Button>
      <Button component={Link} to={paths.newWorkflow(ws)} leftSection={<Plus size={16} />}>
        {text.create}
      </Button>
    </>
  );
  const empty = (
    <Paper>
      <Empty icon={Workflow} title={text.none} hint={text.noneHint} />
    </Paper>
  );
  return (
    <Page title={text.title} actions={actions} fills>
      <Loaded query={useWorkflows(ws)} empty={empty}>
        {(workflows) => <Filtered workflows={workflows} />}
      </Loaded>
    </Page>
  );
}

function Filtered({ workflows }: { workflows: Schemas["WorkflowSummary"][] }) {
  const [text, common] = [useText(), useCommonText()];
  const [query, setQuery] = useSearchParams();
  // The address follows a moment later, which is too late for a field that is being typed in.
  const [search, setSearch] = useState(query.get("search") ?? "");
  const starts = FILTERS.find((filter) => filter === query.get("starts")) ?? "all";
  const words = search.toLowerCase().split(/\s+/);
  const shown = workflows.filter((workflow) => {
    const said = `${workflow.name} ${workflow.description ?? ""}`.toLowerCase();
    return STARTS[starts](workflow) && words.every((word) => said.includes(word));
  });
  return (
    <>
      <Group gap="sm">
        <TextInput
          type="search"
          w={320}
          aria-label={common.search}
          placeholder={text.searchHint}
          leftSection={<Search size={15} />}
          value={search}
          onChange={({ target }) => {
            setSearch(target.value);
            setQuery({ search: target.value, starts }, { replace: true });
          }}
        />
        <SegmentedControl
          value={starts}
          data={FILTERS.map((value) => ({ value, label: text[value] }))}
          onChange={(starts) => setQuery({ search, starts }, { replace: true })}
        />
        <Text c="dimmed" ml="auto" role="status">
          {text.count(shown.length)}
        </Text>
      </Group>
      {shown.length > 0 ? (
        <WorkflowTable workflows={shown} />
      ) : (
        <Paper>
          <Empty icon={SearchX} title={text.noMatch} />
        </Paper>
      )}
    </>
  );
}
