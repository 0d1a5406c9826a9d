import { answer, api, type Schemas } from "@/api/client";
import type { operations } from "@/api/schema";
import { paths } from "@/app/paths";

export type Run = Schemas["Run"];
export type RunQuery = operations["list_runs"]["parameters"]["query"];

export const ACTIVE: Schemas["RunState"][] = ["queued", "running", "pausing", "paused", "stopping"];

export function listRuns(ws: string, query: RunQuery) {
  return answer(api.GET("/api/v1/workspaces/{ws}/runs", { params: { path: { ws }, query } }));
}

/** The run that holds a rerun or a backfill is of no workflow, and has a screen of its own. */
export function holdsRerun(run: Run): boolean {
  return /^(rerun|backfill)#\d+$/.test(run.workflow);
}

export function pathOf(run: Run): string {
  return (holdsRerun(run) ? paths.rerun : paths.run)(run.workspace, run.id);
}
