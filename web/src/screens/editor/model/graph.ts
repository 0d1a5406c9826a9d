// A draft read as a graph. A draft may be wrong in any way, so nothing here relies on its shape.

import { asList, asObject, isObject, type Json, type JsonObject, textOf } from "../forms/json";
import { branchesOf, readsOf } from "./references";

export type Tasks = ReadonlyMap<string, JsonObject>;

export interface Link {
  id: string;
  from: string;
  to: string;
  /** Its entry of `after`, as a map. */
  entry: JsonObject;
  /** When a switch or a condition takes it. */
  branch?: string;
}

/** Drafts are never changed in place, so what is worked out from one stays true. */
export function perDraft<T>(work: (workflow: JsonObject) => T): (workflow: JsonObject) => T {
  const known = new WeakMap<JsonObject, T>();
  return (workflow) => {
    const result = known.get(workflow) ?? work(workflow);
    known.set(workflow, result);
    return result;
  };
}

export const tasksOf = perDraft(
  (workflow): Tasks =>
    new Map(Object.entries(asObject(workflow.tasks)).map(([name, task]) => [name, asObject(task)])),
);

export function entryOf(after: Json): JsonObject {
  return isObject(after) ? after : { task: after };
}

export function linkId(from: string, to: string): string {
  return JSON.stringify([from, to]);
}

/** Those of `after`, and those that switches and conditions imply. */
export const linksOf = perDraft((workflow): ReadonlyMap<string, Link> => {
  const [tasks, links] = [tasksOf(workflow), new Map<string, Link>()];
  const add = (from: string, to: string, more: Partial<Link>) => {
    const id = linkId(from, to);
    if (tasks.has(from) && tasks.has(to))
      links.set(id, { id, from, to, entry: { task: from }, ...links.get(id), ...more });
  };
  for (const [name, task] of tasks) {
    for (const entry of asList(task.after).map(entryOf)) add(textOf(entry.task), name, { entry });
    for (const read of readsOf(task)) add(read, name, {});
    for (const [target, branch] of branchesOf(task)) add(name, target, { branch });
  }
  return links;
});

/** The task itself and all that comes after it: none of these can be put before it. */
export function downstreamOf(workflow: JsonObject, name: string): ReadonlySet<string> {
  const next = new Map([...tasksOf(workflow).keys()].map((task): [string, string[]] => [task, []]));
  for (const { from, to } of linksOf(workflow).values()) next.get(from)?.push(to);
  const reached = new Set([name]);
  for (const task of reached) next.get(task)?.forEach((following) => reached.add(following));
  return reached;
}
