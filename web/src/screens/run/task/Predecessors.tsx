import { Anchor, Code, Group, Text } from "@mantine/core";

import { defineText } from "@/text";
import { StateIcon } from "@/ui/State";

import type { Link } from "../outline";
import { Part } from "../Values";
import type { ViewProps } from "../views";
import { useLinkText } from "../words";

const useText = defineText({
  after: ["Comes after", "上游任务"],
  more: (count: number) => [`and ${count} more`, `还有 ${count} 个`],
});

const MOST = 20;

/** With their conditions, which say why a task was skipped. */
export function Predecessors({
  links,
  tasks,
  onSelect,
}: { links: Link[] } & Pick<ViewProps, "tasks" | "onSelect">) {
  const [text, words] = [useText(), useLinkText()];
  if (links.length === 0) return null;
  return (
    <Part title={text.after}>
      {links.slice(0, MOST).map((link) => (
        <Group key={link.task} gap={6}>
          <StateIcon state={tasks.find(({ name }) => name === link.task)?.state ?? "pending"} />
          <Anchor component="button" ta="start" onClick={() => onSelect(link.task)}>
            {link.task}
          </Anchor>
          {link.on && link.on !== "success" && <Text c="dimmed">{words[link.on]}</Text>}
          {link.if && (
            <Text c="dimmed">
              {words.if} <Code>{link.if}</Code>
            </Text>
          )}
        </Group>
      ))}
      {links.length > MOST && <Text c="dimmed">{text.more(links.length - MOST)}</Text>}
    </Part>
  );
}
