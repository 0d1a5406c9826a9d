import { TagsInput, TextInput } from "@mantine/core";
import { Inbox, RadioTower } from "lucide-react";

import { answer, api, type Schemas } from "@/api/client";
import { useMay, useSession } from "@/app/session";
import { defineText } from "@/text";

import { useRead, useScope } from "../kit/calls";
import { Catalog } from "../kit/Catalog";
import { Tags } from "../kit/cells";
import { useFilter } from "../kit/filters";
import { TopicEvents } from "./TopicEvents";

const useText = defineText({
  title: ["Topics", "主题"],
  about: [
    "Tasks and webhooks publish events to a topic, and triggers start runs from them.",
    "任务和 Webhook 向主题发布事件，触发器据此启动运行。",
  ],
  add: ["New topic", "新建主题"],
  none: ["No topics yet", "还没有主题"],
  loss: ["Its events go with it.", "其中的事件会一并删除。"],
  events: ["Events", "事件"],
  retention: ["Kept for", "保留时长"],
  retentionHint: ["Such as 12h or 7d.", "如 12h 或 7d。"],
  share: ["Shared with", "共享给"],
  shareHint: ["Workspaces that may read it and publish to it.", "可以读取并发布的工作空间。"],
  readOnly: ["Read-only for", "只读共享给"],
});

export function Topics() {
  const [text, { ws, here, named }, [opened, open]] = [useText(), useScope(), useFilter("topic")];
  const others = useSession()
    .workspaces.map(({ name }) => name)
    .filter((name) => name !== ws);
  const topics = useRead(
    ["events"],
    [ws, "topics"],
    async () => (await answer(api.GET("/api/v1/workspaces/{ws}/topics", here))).items,
  );
  const nameOf = ({ workspace, name }: Schemas["Topic"]) =>
    workspace === ws ? name : `${workspace}/${name}`;
  const shown = topics.data?.find((topic) => nameOf(topic) === opened);
  return (
    <Catalog
      icon={RadioTower}
      text={text}
      query={topics}
      name={nameOf}
      columns={[
        [text.retention, ({ retention }) => retention],
        [text.share, ({ share }) => <Tags names={share} />],
        [text.readOnly, (topic) => <Tags names={topic.share_read_only} />],
        [text.events, ({ events }) => events, "right"],
      ]}
      mayChange={useMay("developer")}
      isForeign={({ workspace }) => workspace !== ws}
      actions={(topic) => [{ label: text.events, icon: Inbox, onClick: () => open(nameOf(topic)) }]}
      draft={(row) => ({
        retention: row?.retention ?? "7d",
        share: row?.share ?? [],
        readOnly: row?.share_read_only ?? [],
      })}
      fields={(form) => (
        <>
          <TextInput
            label={text.retention}
            description={text.retentionHint}
            required
            data-autofocus
            {...form.text("retention")}
          />
          <TagsInput label={text.share} description={text.shareHint} data={others} {...form.value("share")} />
          <TagsInput label={text.readOnly} data={others} {...form.value("readOnly")} />
        </>
      )}
      save={({ name, retention, share, readOnly }, row) => {
        const before = row ? [...row.share, ...row.share_read_only] : [];
        const unshare = before.filter((other) => !share.includes(other) && !readOnly.includes(other));
        const body = { retention, share, share_read_only: readOnly, unshare };
        return answer(api.PUT("/api/v1/workspaces/{ws}/topics/{name}", { ...named(name), body }));
      }}
      remove={(name) => answer(api.DELETE("/api/v1/workspaces/{ws}/topics/{name}", named(name)))}
    >
      {shown && <TopicEvents title={nameOf(shown)} topic={shown} onClose={() => open(null)} />}
    </Catalog>
  );
}
