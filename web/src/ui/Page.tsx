import { Group, Paper, Stack, Text, Title } from "@mantine/core";
import type { ReactNode } from "react";

interface Props {
  title: string;
  /** Above the title, such as breadcrumbs. */
  above?: ReactNode;
  beside?: ReactNode;
  description?: ReactNode;
  actions?: ReactNode;
  /** Takes the window's whole width and height, for a canvas. Its last child should have `flex={1}` and `mih={0}`. */
  fills?: boolean;
  children: ReactNode;
}

export function Page({ title, above, beside, description, actions, fills, children }: Props) {
  return (
    <Stack
      p="lg"
      pt="md"
      gap={fills ? "sm" : "md"}
      {...(fills ? { h: "100%", mih: 560 } : { maw: 1440, mx: "auto" })}
    >
      <title>{`${title} · Iruka`}</title>
      <Group justify="space-between" align="flex-end" gap="sm">
        <Stack gap={2} miw={0}>
          {above}
          <Group gap="sm" mih={36}>
            <Title style={{ overflowWrap: "anywhere" }}>{title}</Title>
            {beside}
          </Group>
          {description && (
            <Text c="dimmed" component="div">
              {description}
            </Text>
          )}
        </Stack>
        {actions && (
          <Group gap="xs" ml="auto">
            {actions}
          </Group>
        )}
      </Group>
      {children}
    </Stack>
  );
}

/** A card with a heading. Its content reaches to the edges, as a table should. */
export function Section({
  title,
  actions,
  children,
}: {
  title: string;
  actions?: ReactNode;
  children: ReactNode;
}) {
  return (
    <Paper component="section" aria-label={title} miw={0} style={{ overflow: "auto" }}>
      <Group
        justify="space-between"
        px="md"
        py="xs"
        mih={46}
        style={{ borderBottom: "1px solid var(--line)" }}
      >
        <Title order={2}>{title}</Title>
        {actions && <Group gap="xs">{actions}</Group>}
      </Group>
      {children}
    </Paper>
  );
}
