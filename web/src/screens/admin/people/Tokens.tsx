import { Select } from "@mantine/core";
import { KeyRound } from "lucide-react";
import { useState } from "react";

import { all, answer, api, type Schemas } from "@/api/client";
import { useSession } from "@/app/session";
import { defineText, useCommonText } from "@/text";
import { Empty } from "@/ui/Empty";
import { Page } from "@/ui/Page";
import { Time } from "@/ui/Time";

import { useRead } from "../kit/calls";
import { AddButton, useRemoval } from "../kit/Catalog";
import { Tags } from "../kit/cells";
import { useFilter } from "../kit/filters";
import { List } from "../kit/List";
import { NewToken } from "./NewToken";
import { BUILT_IN_ADMIN, useRoleText } from "./roles";
import { useUsers } from "./Users";

const useText = defineText({
  title: ["Tokens", "令牌"],
  about: [
    "A token lets a script act with its user's rights, within any limits.",
    "脚本可通过令牌使用其所属用户的权限，并可加以限制。",
  ],
  add: ["New token", "新建令牌"],
  none: ["No tokens", "没有令牌"],
  builtIn: [
    "The built-in administrator has only the admin token. Choose a user, or make one under Users.",
    "内置管理员只有管理员令牌。请选择一个用户，或先在“用户”中新建。",
  ],
  user: ["User", "用户"],
  kind: ["Kind", "类型"],
  session: ["Session", "登录会话"],
  token: ["Token", "令牌"],
  limits: ["Limits", "限制"],
  topic: (name: string) => [`Publishes to ${name}`, `发布到 ${name}`],
  created: ["Created", "创建时间"],
  expires: ["Expires", "过期时间"],
  never: ["Never", "永不过期"],
  revoke: ["Revoke", "吊销"],
  loss: [
    "It stops working at once, and so do any tokens that a token has made.",
    "吊销后立即失效，由该令牌创建的令牌也会一并失效。",
  ],
});

export function Tokens() {
  const [text, common, roles, removal] = [useText(), useCommonText(), useRoleText(), useRemoval()];
  const [{ identity }, users, [chosen, choose]] = [useSession(), useUsers(), useFilter("user")];
  const [isAdding, setAdding] = useState(false);
  const user = (identity.admin && chosen) || identity.user;
  const tokens = useRead(["settings"], [null, "tokens", user], () =>
    all((page) => api.GET("/api/v1/tokens", { params: { query: { ...page, user } } })),
  );
  const limits = ({ workspace, role, topic }: Schemas["Token"]) =>
    [workspace, role && roles[role], topic && text.topic(topic)].flatMap((limit) => limit || []);
  const everyone = new Set([identity.user, ...(users.data ?? []).map(({ name }) => name)]);
  return (
    <Page
      title={text.title}
      description={text.about}
      actions={user !== BUILT_IN_ADMIN && <AddButton label={text.add} onClick={() => setAdding(true)} />}
    >
      <List
        query={tokens}
        filters={
          identity.admin && (
            <Select
              aria-label={text.user}
              searchable
              allowDeselect={false}
              data={[...everyone]}
              value={user}
              onChange={choose}
            />
          )
        }
        name={({ name }) => name}
        columns={[
          [common.name, ({ name }) => name],
          [text.kind, ({ session }) => (session ? text.session : text.token)],
          [text.limits, (token) => <Tags names={limits(token)} />],
          [text.created, (token) => <Time at={token.created_at} />],
          [text.expires, (token) => (token.expires_at ? <Time at={token.expires_at} /> : text.never)],
        ]}
        actions={({ id, name }) => [
          removal({ name, verb: text.revoke, loss: text.loss }, () =>
            answer(api.DELETE("/api/v1/tokens/{id}", { params: { path: { id } } })),
          ),
        ]}
        empty={<Empty icon={KeyRound} title={text.none} hint={user === BUILT_IN_ADMIN && text.builtIn} />}
      />
      {isAdding && <NewToken user={user} onClose={() => setAdding(false)} />}
    </Page>
  );
}
