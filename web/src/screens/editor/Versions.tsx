import { Badge, Box, Button, Flex, NavLink, Paper, Select } from "@mantine/core";
import { useMutation, useQuery } from "@tanstack/react-query";
import { Undo2 } from "lucide-react";
import { useState } from "react";
import { useSearchParams } from "react-router";

import { all, answer, api, type Schemas } from "@/api/client";
import { usePathNames } from "@/app/pathNames";
import { useMay, useWorkspace } from "@/app/session";
import { defineText, useCommonText } from "@/text";
import { announce, useConfirm } from "@/ui/confirm";
import { Loaded } from "@/ui/Loaded";
import { Page, Section } from "@/ui/Page";
import { Time } from "@/ui/Time";
import { WorkflowTabs } from "@/ui/WorkflowTabs";

import { Diff } from "./Diff";

const useText = defineText({
  versions: ["Versions", "版本"],
  version: (number: number) => [`Version ${number}`, `版本 ${number}`],
  tasks: (count: number) => [count === 1 ? "1 task" : `${count} tasks`, `${count} 个任务`],
  latest: ["Latest", "最新"],
  compare: ["Compare with", "比较对象"],
  since: (number: number) => [`Changes from version ${number}`, `与版本 ${number} 比较`],
  whole: ["The whole text", "完整内容"],
  rollBack: ["Roll back", "回滚"],
  rollBackHere: ["Roll back to this version", "回滚到此版本"],
  question: (number: number) => [`Roll back to version ${number}?`, `回滚到版本 ${number}？`],
  consequence: [
    "What it says is saved as a new version, so none is lost. Runs under way keep theirs.",
    "其内容将保存为一个新版本，已有版本都会保留，进行中的运行不受影响。",
  ],
  done: (number: number) => [`It is now at version ${number}.`, `当前为版本 ${number}。`],
});

const PAGE = 100;

export default function Versions() {
  const [{ name = "" }, { name: ws }] = [usePathNames(), useWorkspace()];
  const versions = useQuery({
    queryKey: ["workflows", ws, "all versions", name],
    queryFn: () =>
      all((query) =>
        api.GET("/api/v1/workspaces/{ws}/workflows/{name}/versions", {
          params: { path: { ws, name }, query },
        }),
      ),
  });
  return (
    <Page title={name} beside={<WorkflowTabs name={name} active="versions" />} fills>
      <Loaded query={versions}>{(versions) => <Browser name={name} versions={versions} />}</Loaded>
    </Page>
  );
}

interface Props {
  name: string;
  versions: Schemas["VersionSummary"][];
}

function Browser({ name, versions }: Props) {
  const [text, common] = [useText(), useCommonText()];
  const [query, setQuery] = useSearchParams();
  const [listed, setListed] = useState(PAGE);
  const numbers = versions.map(({ version }) => version);
  const to = numbers.find((number) => String(number) === query.get("version")) ?? numbers[0] ?? 0;
  const others = [...numbers.filter((number) => number !== to), 0];
  const from =
    others.find((number) => String(number) === query.get("from")) ??
    others.find((number) => number < to) ??
    0;
  const actions = (
    <>
      <Select
        size="xs"
        w={210}
        aria-label={text.compare}
        allowDeselect={false}
        data={others.map((number) => ({
          value: String(number),
          label: number ? text.since(number) : text.whole,
        }))}
        value={String(from)}
        onChange={(from) => from && setQuery({ version: String(to), from }, { replace: true })}
      />
      {useMay("developer") && to !== numbers[0] && (
        <RollBack name={name} version={to} onDone={() => setQuery({}, { replace: true })} />
      )}
    </>
  );
  return (
    <Flex gap="sm" flex={1} mih={0}>
      <Paper component="nav" aria-label={text.versions} w={290} flex="none" style={{ overflow: "auto" }}>
        {versions.slice(0, listed).map(({ version, tasks, created_at }, index) => (
          <NavLink
            key={version}
            component="button"
            active={version === to}
            aria-current={version === to}
            label={text.version(version)}
            description={
              <>
                <Time at={created_at} /> · {text.tasks(tasks)}
              </>
            }
            rightSection={index === 0 && <Badge size="sm">{text.latest}</Badge>}
            onClick={() => setQuery({ version: String(version) }, { replace: true })}
          />
        ))}
        {versions.length > listed && (
          <Button variant="subtle" fullWidth onClick={() => setListed(listed + PAGE)}>
            {common.loadMore}
          </Button>
        )}
      </Paper>
      <Box display="grid" flex={1} miw={0}>
        <Section title={text.version(to)} actions={actions}>
          <Diff name={name} from={from} to={to} />
        </Section>
      </Box>
    </Flex>
  );
}

function RollBack({ name, version, onDone }: { name: string; version: number; onDone: () => void }) {
  const [text, confirm, { name: ws }] = [useText(), useConfirm(), useWorkspace()];
  const rollBack = useMutation({
    mutationFn: () =>
      answer(
        api.POST("/api/v1/workspaces/{ws}/workflows/{name}/rollback", {
          params: { path: { ws, name } },
          body: { version },
        }),
      ),
    onSuccess(saved) {
      announce(text.done(saved.version));
      onDone();
    },
  });
  const ask = () =>
    confirm({
      title: text.question(version),
      body: text.consequence,
      action: text.rollBack,
      onConfirm: () => rollBack.mutate(),
    });
  return (
    <Button
      size="xs"
      variant="default"
      leftSection={<Undo2 size={14} />}
      loading={rollBack.isPending}
      onClick={ask}
    >
      {text.rollBackHere}
    </Button>
  );
}
