import { Group, Paper, Text, ThemeIcon } from "@mantine/core";
import type { LucideIcon } from "lucide-react";

interface Props {
  label: string;
  icon: LucideIcon;
  color: string;
  /** Absent until it is known. */
  count?: number;
  /** Whether there are more than were counted. */
  orMore?: boolean;
}

export function Tally({ label, icon: Icon, color, count, orMore }: Props) {
  return (
    <Paper p="md" role="group" aria-label={label}>
      <Group wrap="nowrap">
        <ThemeIcon variant="light" color={count ? color : "gray"} size={40}>
          <Icon size={20} />
        </ThemeIcon>
        <div>
          <Text fz={24} fw={600} lh={1.1}>
            {count === undefined ? "–" : `${count}${orMore ? "+" : ""}`}
          </Text>
          <Text c="dimmed">{label}</Text>
        </div>
      </Group>
    </Paper>
  );
}
