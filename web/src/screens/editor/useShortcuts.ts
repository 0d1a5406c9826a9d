import { useHotkeys } from "@mantine/hooks";
import { useEffect, useEffectEvent, useState } from "react";

import type { Draft } from "./draft/Draft";

/** How long a wish to save waits for YAML that was typed just before it to be read. */
const PATIENCE_MS = 3000;

interface Options {
  draft: Draft;
  isOn: boolean;
  hasLooseText: boolean;
  onSave: () => void;
}

/** Saving works from anywhere. Within a field, undo and redo stay the field's own. */
export function useShortcuts({ draft, isOn, hasLooseText, onSave }: Options): void {
  const [askedAt, setAskedAt] = useState(0);
  const save = useEffectEvent(onSave);
  useEffect(() => {
    if (askedAt === 0 || hasLooseText) return;
    setAskedAt(0);
    if (Date.now() - askedAt < PATIENCE_MS) save();
  }, [askedAt, hasLooseText]);

  const mayStep = isOn && !hasLooseText;
  useHotkeys([["mod+S", () => isOn && setAskedAt(Date.now())]], [], true);
  useHotkeys([
    ["mod+Z", () => mayStep && draft.undo()],
    ["mod+shift+Z", () => mayStep && draft.redo()],
    ["mod+Y", () => mayStep && draft.redo()],
  ]);
}
