import { Button, Group } from "@mantine/core";
import { ChevronLeft, ChevronRight } from "lucide-react";
import { useLocation, useSearchParams } from "react-router";

import { defineText } from "@/text";

const useText = defineText({ newer: ["Newer", "较新"], older: ["Older", "较早"] });

export function useCursor(): string | undefined {
  return useSearchParams()[0].get("cursor") || undefined;
}

interface Props {
  next: string | null | undefined;
  /** While a page loads, `next` is still that of the page before. */
  busy: boolean;
  /** For what is drawn with the oldest on the left. */
  olderFirst?: boolean;
}

/** The cursor is in the URL. Cursors lead only one way, so the way back is kept in the browser's history. */
export function Pager({ next, busy, olderFirst }: Props) {
  const [text, cursor, [search, setSearch]] = [useText(), useCursor(), useSearchParams()];
  const trail = (useLocation().state as { trail?: string[] } | null)?.trail ?? [];
  if (!cursor && !next) return null;

  const go = (trail: string[]) => {
    const [changed, last] = [new URLSearchParams(search), trail.at(-1)];
    if (last) changed.set("cursor", last);
    else changed.delete("cursor");
    setSearch(changed, { state: { trail } });
  };
  const newer = { children: text.newer, disabled: !cursor, onClick: () => go(trail.slice(0, -1)) };
  const older = {
    children: text.older,
    disabled: !next,
    onClick: () => next && !busy && go([...trail, next]),
  };
  return (
    <Group gap="xs" justify="flex-end">
      <Button
        variant="default"
        size="xs"
        leftSection={<ChevronLeft size={14} />}
        {...(olderFirst ? older : newer)}
      />
      <Button
        variant="default"
        size="xs"
        rightSection={<ChevronRight size={14} />}
        {...(olderFirst ? newer : older)}
      />
    </Group>
  );
}
