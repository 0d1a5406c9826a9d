import { answer, api, type Schemas } from "@/api/client";

import type { Run } from "./runs";

export type Verb = "pause" | "resume" | "stop" | "retry";

export const STATES_FOR: Record<Verb, Schemas["RunState"][]> = {
  pause: ["running"],
  resume: ["pausing", "paused"],
  stop: ["queued", "running", "pausing", "paused"],
  retry: ["failed", "stopped"],
};

export interface Outcome {
  done: Run[];
  refused: { run: Run; reason: string }[];
}

/** One at a time, so that runs keep their order in a queue. A stop begins at its end, or it would let the next start. */
export async function control(verb: Verb, runs: Run[]): Promise<Outcome> {
  const outcome: Outcome = { done: [], refused: [] };
  for (const run of runs.toSorted((a, b) => (verb === "stop" ? b.id - a.id : a.id - b.id))) {
    try {
      await answer(api.POST(`/api/v1/runs/{id}/${verb}`, { params: { path: { id: run.id } } }));
      outcome.done.push(run);
    } catch (error) {
      outcome.refused.push({ run, reason: error instanceof Error ? error.message : String(error) });
    }
  }
  return outcome;
}
