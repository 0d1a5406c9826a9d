// JavaScript lists keys that are whole numbers first, but the order of tasks decides which goes first and whose
// output wins.

import { answer, api } from "@/api/client";

import type { JsonObject } from "../forms/json";

const isNumber = (name: string) => /^(0|[1-9]\d*)$/.test(name);

/** The workflow as JSON, with each task named by a number where it was in the `saved` version, or else last. */
export async function inSavedOrder(
  workflow: JsonObject,
  saved: { ws: string; name: string | undefined; version: number },
): Promise<string> {
  const tasks = (workflow.tasks ?? {}) as JsonObject;
  const [{ ws, name, version }, names] = [saved, Object.keys(tasks)];
  if (name === undefined || version === 0 || !names.some(isNumber)) return JSON.stringify(workflow);

  const params = { path: { ws, name }, query: { version } };
  const text = await answer(api.GET("/api/v1/workspaces/{ws}/workflows/{name}", { params, parseAs: "text" }));
  const { parse } = await import("yaml");
  const before = parse(text, { mapAsMap: true, uniqueKeys: false }) as Map<string, Map<string, unknown>>;
  const followers = new Map<string | undefined, string[]>();
  let leader: string | undefined;
  for (const task of before.get("tasks")?.keys() ?? []) {
    if (!Object.hasOwn(tasks, task)) continue;
    if (!isNumber(task)) leader = task;
    else if (followers.has(leader)) followers.get(leader)?.push(task);
    else followers.set(leader, [task]);
  }
  const placed = names
    .filter((task) => !isNumber(task))
    .flatMap((task) => [task, ...(followers.get(task) ?? [])]);
  const order = new Set([...(followers.get(undefined) ?? []), ...placed, ...names]);
  return JSON.stringify({ ...workflow, tasks: new Proxy(tasks, { ownKeys: () => [...order] }) });
}
