import { useSyncExternalStore } from "react";

import type { Definition } from "@/api/definition";

import type { JsonObject } from "../forms/json";
import type { Shelf } from "./Shelf";

export interface DraftState {
  workflow: JsonObject;
  /** The saved version that it began from, or 0 for none. */
  version: number;
  past: JsonObject[];
  future: JsonObject[];
  isDirty: boolean;
  /** Whether it would survive a reload. */
  isKept: boolean;
  /** Whether it was found in the browser, from an earlier visit. */
  isRestored: boolean;
}

export const BLANK: Definition = { version: 0, workflow: { name: "", tasks: {} } };
const MOST_STEPS = 200;
const PAUSE_MS = 1000;

/** A workflow that is being edited, with its undo history. Every change is on the shelf before it is on screen. */
export class Draft {
  state: DraftState;
  readonly #shelf: Shelf | undefined;
  readonly #listeners = new Set<() => void>();
  /** The text of the version that it began from, unless a later one had replaced that by the time it was opened. */
  #savedText: string | undefined;
  #latest: { subject?: string; at: number } = { at: 0 };

  constructor(saved: Definition, shelf: Shelf | undefined) {
    const kept = shelf?.read();
    const text = JSON.stringify(saved.workflow);
    const isRestored = kept !== undefined && JSON.stringify(kept.workflow) !== text;
    const opened = isRestored ? kept : saved;
    this.#shelf = shelf;
    this.#savedText = opened.version === saved.version ? text : undefined;
    this.state = { ...opened, past: [], future: [], isDirty: isRestored, isKept: true, isRestored };
    if (kept) this.#set({});
  }

  subscribe = (listener: () => void) => {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  };

  /** Edits of one `subject` with no pause between them, such as keystrokes, are undone as one. */
  edit = (change: (workflow: JsonObject) => JsonObject, subject?: string): void => {
    const { workflow: before, past } = this.state;
    const workflow = change(before);
    if (workflow === before) return;
    const goesOn =
      subject !== undefined && subject === this.#latest.subject && Date.now() - this.#latest.at < PAUSE_MS;
    this.#set({ workflow, past: goesOn ? past : [...past.slice(-MOST_STEPS), before], future: [] });
    this.#latest = { subject, at: Date.now() };
  };

  undo = (): void => {
    const { workflow, past, future } = this.state;
    const earlier = past.at(-1);
    if (earlier) this.#set({ workflow: earlier, past: past.slice(0, -1), future: [workflow, ...future] });
  };

  redo = (): void => {
    const { workflow, past, future } = this.state;
    if (future[0]) this.#set({ workflow: future[0], past: [...past, workflow], future: future.slice(1) });
  };

  /** What was typed while the save was under way stays, as unsaved work. */
  markSaved(sent: JsonObject, saved: Definition): void {
    const { workflow } = this.state;
    this.#savedText = JSON.stringify(saved.workflow);
    this.#set({
      version: saved.version,
      workflow: workflow === sent ? saved.workflow : workflow,
      isRestored: false,
    });
  }

  /** Begins anew from a saved version. The history goes, since a step back would quietly undo what others saved. */
  restart(saved: Definition, workflow = saved.workflow): void {
    this.#savedText = JSON.stringify(saved.workflow);
    this.#set({ version: saved.version, workflow, past: [], future: [], isRestored: false });
  }

  #set(change: Partial<DraftState>): void {
    const { version, workflow } = { ...this.state, ...change };
    const isDirty = JSON.stringify(workflow) !== this.#savedText;
    if (!isDirty) this.#shelf?.clear();
    const isKept = !isDirty || Boolean(this.#shelf?.write({ version, workflow }));
    this.state = { ...this.state, ...change, isDirty, isKept };
    this.#latest = { at: 0 };
    this.#listeners.forEach((listener) => listener());
  }
}

export function useDraftState(draft: Draft): DraftState {
  return useSyncExternalStore(draft.subscribe, () => draft.state);
}
