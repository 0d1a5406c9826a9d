import { Code, Group, SimpleGrid, Text } from "@mantine/core";

import type { Schemas } from "@/api/client";
import { defineText } from "@/text";
import { Time } from "@/ui/Time";

import { Fact } from "./Facts";
import classes from "./Run.module.css";
import { RunLink } from "./RunLink";
import { Part, Values } from "./Values";

const useText = defineText({
  params: ["Parameters", "参数"],
  noParams: ["This run has no parameters.", "此运行没有参数。"],
  event: ["Triggering event", "触发事件"],
  noEvent: ["No event started this run.", "此运行不是由事件触发的。"],
  source: ["Source", "来源"],
  given: ["Given with the start", "启动时手动提供"],
  partition: ["Partition", "分区"],
  sequence: ["Offset", "位点"],
  published: ["Published", "发布时间"],
  sender: ["Sent by run", "发送方运行"],
});

export function Inputs({ run: { params, event } }: { run: Schemas["Run"] }) {
  const text = useText();
  return (
    <div className={classes.scrolls}>
      <SimpleGrid cols={{ base: 1, md: 2 }} spacing="xl" p="md">
        <Part title={text.params}>
          {Object.keys(params).length > 0 ? (
            <Values values={params} />
          ) : (
            <Text c="dimmed">{text.noParams}</Text>
          )}
        </Part>
        <Part title={text.event}>
          {event ? <Event event={event} /> : <Text c="dimmed">{text.noEvent}</Text>}
        </Part>
      </SimpleGrid>
    </div>
  );
}

function Event({ event }: { event: Schemas["Event"] }) {
  const text = useText();
  return (
    <>
      <Group gap="2px 20px">
        <Fact name={text.source}>{event.source ?? text.given}</Fact>
        {event.source && (
          <>
            <Fact name={text.partition}>{event.partition}</Fact>
            <Fact name={text.sequence}>{event.sequence}</Fact>
            <Fact name={text.published}>
              <Time at={event.published_at} />
            </Fact>
          </>
        )}
        {event.sent_by && (
          <Fact name={text.sender}>
            <RunLink id={event.sent_by} />
          </Fact>
        )}
      </Group>
      <Code block style={{ whiteSpace: "pre-wrap", overflowWrap: "anywhere" }}>
        {event.data}
      </Code>
    </>
  );
}
