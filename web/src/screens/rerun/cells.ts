import type { Schemas } from "@/api/client";

type State = Schemas["TaskState"];

/** First is what matters most to an onlooker. */
export const BY_WEIGHT: State[] = [
  "failed",
  "running",
  "stopped",
  "upstream_failed",
  "waiting",
  "pending",
  "succeeded",
  "skipped",
];

export type Tally = Record<State, number>;

/** A run of the plan, with the task that stands for it. */
export interface Entry {
  planned: Schemas["PlannedRun"];
  task: Schemas["Task"] | undefined;
  state: State;
}

export interface Cell {
  date: string;
  layer: string;
  entries: Entry[];
  tally: Tally;
}

export interface Row {
  date: string;
  /** By layer. A layer with no run on this date has none. */
  cells: Map<string, Cell>;
  tally: Tally;
}

const newTally = () => Object.fromEntries(BY_WEIGHT.map((state) => [state, 0])) as Tally;

export const countAll = (tally: Tally) => BY_WEIGHT.reduce((sum, state) => sum + tally[state], 0);
export const countDone = (tally: Tally) => tally.succeeded + tally.skipped;
export const isToCome = (state: State) => state === "pending" || state === "waiting";
export const statesOf = (tally: Tally) => BY_WEIGHT.filter((state) => tally[state] > 0);

export function arrange(plan: Schemas["Plan"], tasks: Schemas["Task"][]): { rows: Row[]; total: Tally } {
  const [byName, rows, total] = [new Map<string, Schemas["Task"]>(), new Map<string, Row>(), newTally()];
  for (const task of tasks) byName.set(task.name, task);
  for (const planned of plan.runs) {
    const { date, layer } = planned;
    const row = rows.get(date) ?? { date, cells: new Map<string, Cell>(), tally: newTally() };
    const cell = row.cells.get(layer) ?? { date, layer, entries: [], tally: newTally() };
    rows.set(date, row);
    row.cells.set(layer, cell);
    const task = byName.get(planned.task);
    const state = task?.state ?? "pending";
    cell.entries.push({ planned, task, state });
    for (const tally of [cell.tally, row.tally, total]) tally[state] += 1;
  }
  return { rows: [...rows.values()], total };
}
