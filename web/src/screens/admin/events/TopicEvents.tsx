import { Button, Group, Textarea } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { Inbox, Send } from "lucide-react";
import { useState } from "react";

import { answer, api, asText, type Schemas } from "@/api/client";
import { paths } from "@/app/paths";
import { useMay } from "@/app/session";
import { defineText } from "@/text";
import { Empty } from "@/ui/Empty";
import { Time } from "@/ui/Time";

import { usePages, useScope } from "../kit/calls";
import { Mono, To } from "../kit/cells";
import { Details } from "../kit/Details";
import { List } from "../kit/List";

const useText = defineText({
  title: (topic: string) => [`Events of ${topic}`, `${topic} 的事件`],
  none: ["No events", "没有事件"],
  event: ["New event", "新事件"],
  eventHint: [
    "Any text. It starts the workflows that this topic triggers.",
    "任意文本，会启动由此主题触发的工作流。",
  ],
  publish: ["Publish", "发布"],
  sequence: ["No.", "序号"],
  published: ["Published", "发布时间"],
  data: ["Data", "内容"],
  sender: ["Sent by run", "来源运行"],
});

interface Props {
  title: string;
  topic: Schemas["Topic"];
  onClose: () => void;
}

export function TopicEvents({ title, topic, onClose }: Props) {
  const [text, { ws }] = [useText(), useScope()];
  const path = { ws: topic.workspace, name: topic.name };
  const mayPublish = useMay("operator") && (topic.workspace === ws || topic.share.includes(ws));
  const events = usePages("events", [ws, "events", path], (query) =>
    answer(api.GET("/api/v1/workspaces/{ws}/topics/{name}/events", { params: { path, query } })),
  );
  const [body, setBody] = useState("");
  const publish = useMutation({
    mutationFn: () =>
      answer(api.POST("/api/v1/workspaces/{ws}/topics/{name}/events", { params: { path }, body, ...asText })),
    onSuccess: () => setBody(""),
  });
  return (
    <Details title={text.title(title)} onClose={onClose}>
      {mayPublish && (
        <Group align="flex-end" gap="xs">
          <Textarea
            flex={1}
            label={text.event}
            description={text.eventHint}
            autosize
            maxRows={10}
            value={body}
            onChange={(event) => setBody(event.target.value)}
          />
          <Button
            leftSection={<Send size={16} />}
            disabled={!body}
            loading={publish.isPending}
            onClick={() => publish.mutate()}
          >
            {text.publish}
          </Button>
        </Group>
      )}
      <List
        query={events}
        columns={[
          [text.sequence, ({ sequence }) => sequence],
          [text.published, (event) => <Time at={event.published_at} />],
          [text.data, ({ data }) => <Mono>{data}</Mono>],
          [text.sender, ({ sent_by: run }) => (run ? <To path={paths.anyRun(run)}>#{run}</To> : "–")],
        ]}
        empty={<Empty icon={Inbox} title={text.none} />}
      />
    </Details>
  );
}
