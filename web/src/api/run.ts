// Follows one run. The query is "being read" for as long as the run goes on. Once that has ended, any change to the
// workspace's runs reads it again, which is how a retry by someone else is noticed.

import { useDocumentVisibility } from "@mantine/hooks";
import { useQuery } from "@tanstack/react-query";
import { useEffect, useMemo } from "react";

import { useWorkspace } from "@/app/session";

import { answer, api, ApiError, type Schemas, send } from "./client";
import { queries } from "./queries";
import { chunksOf, RECONNECT_MS, throttled } from "./streams";

type Run = Schemas["Run"];

export function hasEnded({ state }: Pick<Run, "state">): boolean {
  return state === "succeeded" || state === "failed" || state === "stopped";
}

export function readRun(id: number): Promise<Run> {
  return answer(api.GET("/api/v1/runs/{id}", { params: { path: { id } } }));
}

/** The run with all its tasks, live, for `Loaded`. A task that has not changed stays the same object. */
export function useRun(id: number): { data: Run | undefined; error: Error | null; refetch: () => unknown } {
  const { name: ws } = useWorkspace();
  const queryKey = useMemo(() => ["runs", ws, "watch", id], [ws, id]);
  const isShown = useDocumentVisibility() !== "hidden";
  const { data, error, failureReason, refetch } = useQuery({
    queryKey,
    queryFn: ({ signal }) => watch(id, signal, (run) => queries.setQueryData(queryKey, run)),
    enabled: isShown,
    staleTime: 0,
    retry: (_, error) => !(error instanceof ApiError && error.status < 500),
    retryDelay: RECONNECT_MS,
  });
  // A browser has six connections for all its tabs.
  useEffect(() => {
    if (!isShown) void queries.cancelQueries({ queryKey });
  }, [isShown, queryKey]);
  return { data, error: error ?? failureReason, refetch };
}

async function watch(id: number, signal: AbortSignal, show: (run: Run) => void): Promise<Run> {
  const tasks = new Map<string, Schemas["Task"]>();
  let latest: Run | undefined;
  const whole = (run: Run): Run => ({ ...run, tasks: [...tasks.values()] });
  const publish = throttled(() => latest && !signal.aborted && !hasEnded(latest) && show(whole(latest)));
  for await (const data of events(await send(`/api/v1/runs/${id}/watch`, { signal }))) {
    const update = JSON.parse(data) as Run;
    if (update.version !== latest?.version) tasks.clear();
    update.tasks?.forEach((task) => tasks.set(task.name, task));
    latest = update;
    if (hasEnded(update)) return whole(update);
    publish();
  }
  throw new Error("The server stopped sending the run.");
}

/** An `EventSource` would not tell a refusal from an outage. */
async function* events(response: Response): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  let rest = "";
  for await (const chunk of chunksOf(response)) {
    const lines = decoder.decode(chunk, { stream: true }).split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? "";
    for (const line of lines) if (line.startsWith("data:")) yield line.slice("data:".length);
  }
}
