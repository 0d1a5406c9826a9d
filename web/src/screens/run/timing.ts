import type { Schemas } from "@/api/client";

import type { Outline } from "./outline";

type Task = Schemas["Task"];

export interface Period {
  from: number;
  to: number;
}

/** What has not ended lasts until `now`. */
export function periodOf({ started_at, ended_at }: Pick<Task, "started_at" | "ended_at">, now: number) {
  if (!started_at) return undefined;
  const from = Date.parse(started_at);
  return { from, to: Math.max(from, ended_at ? Date.parse(ended_at) : now) } satisfies Period;
}

/** From the task that ended last, back through whichever task before it ended last. */
export function criticalPath(tasks: Task[], outline: Outline, now: number): Set<string> {
  const ends = new Map(tasks.map((task) => [task.name, periodOf(task, now)?.to]));
  const latest = (names: string[]) =>
    names.reduce<string | undefined>(
      (best, name) => (best === undefined || (ends.get(name) ?? 0) >= (ends.get(best) ?? 0) ? name : best),
      undefined,
    );
  /** Looks through tasks that never started, such as skipped ones. */
  const startedBefore = (name: string) => {
    const seen = new Set([name]);
    for (const next of seen)
      if (next === name || ends.get(next) === undefined)
        outline.get(next)?.after.forEach(({ task }) => seen.add(task));
    return [...seen].filter((other) => other !== name && ends.get(other) !== undefined);
  };
  const path = new Set<string>();
  let name = latest([...ends.keys()].filter((name) => ends.get(name) !== undefined));
  for (; name !== undefined; name = latest(startedBefore(name))) path.add(name);
  return path;
}

const [SECOND, MINUTE, HOUR] = [1000, 60_000, 3_600_000];
const STEPS = [
  ...[1, 2, 5, 10, 20, 50, 100, 200, 500],
  ...[SECOND, MINUTE].flatMap((unit) => [1, 2, 5, 10, 15, 30].map((count) => count * unit)),
  ...[1, 2, 3, 6, 12].map((count) => count * HOUR),
];
const MOST_MARKS = 8;

/** Round numbers of milliseconds for an axis of this length. */
export function marksOf(length: number): number[] {
  const step =
    STEPS.find((step) => length / step <= MOST_MARKS) ??
    24 * HOUR * Math.ceil(length / MOST_MARKS / (24 * HOUR));
  return Array.from({ length: Math.ceil(length / step) }, (_, index) => index * step);
}
