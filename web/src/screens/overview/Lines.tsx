import { Box, Button, Group, Stack, Text } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { Link } from "react-router";

import { defineText } from "@/text";
import { Sentence } from "@/ui/Sentence";

import classes from "./Lines.module.css";

const useText = defineText({ more: (count: number) => [`Show ${count} more`, `再显示 ${count} 个`] });
const [AT_FIRST, AT_A_CLICK] = [5, 20];

interface Props<T> {
  items: T[];
  /** Said in the place of an empty list. */
  none: string;
  children: (item: T) => ReactNode;
}

export function Lines<T>({ items, none, children }: Props<T>) {
  const [text, [shown, setShown]] = [useText(), useState(AT_FIRST)];
  if (items.length === 0)
    return (
      <Text c="dimmed" p="md">
        {none}
      </Text>
    );
  return (
    <>
      <ul className={classes.lines}>{items.slice(0, shown).map(children)}</ul>
      {items.length > shown && (
        <div className={classes.more}>
          <Button
            variant="subtle"
            size="xs"
            radius={0}
            fullWidth
            onClick={() => setShown(shown + AT_A_CLICK)}
          >
            {text.more(Math.min(items.length - shown, AT_A_CLICK))}
          </Button>
        </div>
      )}
    </>
  );
}

interface LineProps {
  to: string;
  icon: ReactNode;
  workflow: string;
  id?: number;
  badge?: ReactNode;
  detail?: ReactNode;
  /** On the right, with `note` below it. */
  figure: ReactNode;
  note?: ReactNode;
}

export function Line({ to, icon, workflow, id, badge, detail, figure, note }: LineProps) {
  return (
    <li>
      <Link to={to} className={classes.line}>
        {icon}
        <Box flex={1} miw={0}>
          <Group gap={8} wrap="nowrap">
            <Text fw={600} truncate>
              {workflow}
            </Text>
            {id !== undefined && <Text c="dimmed">#{id}</Text>}
            {badge}
          </Group>
          <Text c="dimmed" lineClamp={2} style={{ overflowWrap: "anywhere" }}>
            {typeof detail === "string" ? <Sentence>{detail}</Sentence> : detail}
          </Text>
        </Box>
        <Stack gap={0} align="flex-end" flex="none">
          <Text>{figure}</Text>
          <Text c="dimmed" component="div">
            {note}
          </Text>
        </Stack>
      </Link>
    </li>
  );
}
