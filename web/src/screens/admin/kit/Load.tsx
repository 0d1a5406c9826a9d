import { Group, Progress } from "@mantine/core";

export function Load({ running, slots }: { running: number; slots: number }) {
  return (
    <Group gap="sm" wrap="nowrap" style={{ whiteSpace: "nowrap" }}>
      <Progress aria-hidden w={120} value={Math.min(100, (100 * running) / Math.max(slots, 1))} />
      {`${running} / ${slots}`}
    </Group>
  );
}
