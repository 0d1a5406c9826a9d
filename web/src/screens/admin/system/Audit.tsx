import { Code, Switch, TextInput } from "@mantine/core";
import { useDebouncedCallback } from "@mantine/hooks";
import { ScrollText } from "lucide-react";

import { answer, api, type Schemas } from "@/api/client";
import { useMay } from "@/app/session";
import { defineText } from "@/text";
import { Empty } from "@/ui/Empty";
import { Page } from "@/ui/Page";
import { Time } from "@/ui/Time";
import { Sentence } from "@/ui/Sentence";

import { usePages, useScope } from "../kit/calls";
import { useFilter } from "../kit/filters";
import { type Column, List } from "../kit/List";

const useText = defineText({
  title: ["Audit log", "审计日志"],
  about: ["Who changed or controlled what, newest first.", "谁在何时做了哪些变更和操作，最新的在前。"],
  none: ["No entries", "没有记录"],
  noneHint: [
    "A filter takes a whole user name, and an action such as run.stop or run.",
    "筛选需填写完整用户名；操作可填 run.stop 或 run。",
  ],
  time: ["Time", "时间"],
  user: ["User", "用户"],
  workspace: ["Workspace", "工作空间"],
  action: ["Action", "操作"],
  actionExample: ["Action, as run.stop or run", "操作，如 run.stop 或 run"],
  target: ["Target", "对象"],
  detail: ["Detail", "详情"],
  everywhere: ["All workspaces, users and workers", "全部工作空间、用户和工作节点"],
});

export function Audit() {
  const [text, { ws }, isSystem] = [useText(), useScope(), useMay("system")];
  const [[user, setUser], [action, setAction], [all, setAll]] = [
    useFilter("user"),
    useFilter("action"),
    useFilter("all"),
  ];
  const workspace = all && isSystem ? undefined : ws;
  const entries = usePages("audit", [workspace ?? null, user, action], (page) =>
    answer(api.GET("/api/v1/audit", { params: { query: { ...page, workspace, user, action } } })),
  );
  const home: Column<Schemas["AuditEntry"]>[] = workspace
    ? []
    : [[text.workspace, (entry) => entry.workspace ?? "–"]];
  return (
    <Page title={text.title} description={text.about}>
      <List
        query={entries}
        filters={
          <>
            <Filter label={text.user} initial={user} onChange={setUser} />
            <Filter label={text.actionExample} initial={action} onChange={setAction} />
            {isSystem && (
              <Switch
                ml="xs"
                label={text.everywhere}
                checked={!workspace}
                onChange={(event) => setAll(event.target.checked ? "1" : null)}
              />
            )}
          </>
        }
        columns={[
          [text.time, ({ at }) => <Time at={at} />],
          [text.user, (entry) => entry.user],
          ...home,
          [text.action, (entry) => <Code>{entry.action}</Code>],
          [text.target, ({ target }) => target],
          [text.detail, ({ detail }) => <Sentence>{detail}</Sentence>],
        ]}
        empty={<Empty icon={ScrollText} title={text.none} hint={(user ?? action) && text.noneHint} />}
      />
    </Page>
  );
}

function Filter({
  label,
  initial,
  onChange,
}: {
  label: string;
  initial?: string;
  onChange: (value: string) => void;
}) {
  const change = useDebouncedCallback(onChange, 250);
  return (
    <TextInput
      type="search"
      w={220}
      aria-label={label}
      placeholder={label}
      defaultValue={initial}
      onChange={(event) => change(event.target.value.trim())}
    />
  );
}
