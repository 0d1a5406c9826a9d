import { useQuery } from "@tanstack/react-query";

import { answer, api, type Schemas } from "@/api/client";
import { ACTIVE, holdsRerun, listRuns, type Run } from "@/screens/history/runs";

const MOST_LISTED = 200;
/** The list has no tasks, so telling a run that works from one that waits takes a call for each. */
const MOST_OPENED = 24;
/** Leaves the browser some of its six connections. */
const CALLS_AT_ONCE = 3;
const DAY_MS = 86_400_000;

export interface Active {
  run: Run;
  /** The names of its running tasks. */
  busy: string[];
  /** The task that it waits for, which is an approval if there is one. */
  held?: Schemas["Task"];
  progress?: { ended: number; total: number };
}

export interface Activity {
  running: Active[];
  waiting: Active[];
  hasMore: boolean;
}

export function needsApproval({ held }: Active): boolean {
  return held?.waits_for === "approval";
}

function describe({ tasks, ...run }: Run): Active {
  const having = (...states: Schemas["TaskState"][]) =>
    tasks?.filter(({ state }) => states.includes(state)) ?? [];
  const [waiting, total] = [having("waiting"), tasks?.length];
  return {
    run,
    busy: having("running").map(({ name }) => name),
    held: waiting.find(({ waits_for }) => waits_for === "approval") ?? waiting[0],
    progress: total ? { ended: total - having("pending", "waiting", "running").length, total } : undefined,
  };
}

function isWaiting(active: Active): boolean {
  const { run, busy, held } = active;
  return ["queued", "paused"].includes(run.state) || needsApproval(active) || (!!held && busy.length === 0);
}

async function readActivity(ws: string): Promise<Activity> {
  const { items, next } = await listRuns(ws, { state: ACTIVE.join(","), limit: MOST_LISTED });
  // Oldest first, since those are the likeliest to be stuck.
  const runs = new Map<number, Run>(items.toReversed().map((run) => [run.id, run]));
  const unopened = [...runs.values()]
    .filter((run) => run.state !== "queued" && !holdsRerun(run))
    .slice(0, MOST_OPENED);
  const open = async () => {
    for (let run = unopened.shift(); run; run = unopened.shift())
      runs.set(run.id, await answer(api.GET("/api/v1/runs/{id}", { params: { path: { id: run.id } } })));
  };
  await Promise.all(Array.from({ length: CALLS_AT_ONCE }, open));

  const active = [...runs.values()].filter(({ state }) => ACTIVE.includes(state)).map(describe);
  const urgency = (one: Active) => (needsApproval(one) ? 0 : one.run.state === "queued" ? 2 : 1);
  return {
    running: active.filter((one) => !isWaiting(one)),
    waiting: active.filter(isWaiting).sort((a, b) => urgency(a) - urgency(b)),
    hasMore: Boolean(next),
  };
}

export function useActivity(ws: string) {
  return useQuery({ queryKey: ["runs", ws, "activity"], queryFn: () => readActivity(ws) });
}

/** The real runs that failed in the last 24 hours, latest first. */
export function useFailures(ws: string) {
  return useQuery({
    queryKey: ["runs", ws, "failures"],
    async queryFn() {
      const { items, next } = await listRuns(ws, { state: "failed", limit: MOST_LISTED });
      const end = (run: Run) => Date.parse(run.ended_at ?? run.started_at);
      const recent = items.filter((run) => end(run) > Date.now() - DAY_MS);
      return {
        runs: recent
          .filter(({ mode }) => !["test", "dry", "imported"].includes(mode))
          .sort((a, b) => end(b) - end(a)),
        hasMore: Boolean(next) && recent.at(-1) === items.at(-1),
      };
    },
  });
}
