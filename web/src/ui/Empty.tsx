import { Stack, Text, ThemeIcon } from "@mantine/core";
import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";

interface Props {
  icon: LucideIcon;
  title: string;
  hint?: ReactNode;
  /** What to do about it. */
  children?: ReactNode;
  compact?: boolean;
}

export function Empty({ icon: Icon, title, hint, children, compact }: Props) {
  return (
    <Stack align="center" gap={6} px="md" py={compact ? "lg" : 64} ta="center">
      <ThemeIcon variant="light" color="gray" size={compact ? 32 : 44} radius="xl" mb={4}>
        <Icon size={compact ? 16 : 22} />
      </ThemeIcon>
      <Text fw={600}>{title}</Text>
      {hint && (
        <Text c="dimmed" maw={460} mb={6}>
          {hint}
        </Text>
      )}
      {children}
    </Stack>
  );
}
