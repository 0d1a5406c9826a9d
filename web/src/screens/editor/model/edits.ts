// Each edit gives a new draft, which shares the tasks that it has not touched.

import type { Kind } from "@/graph/kinds";
import type { Point } from "@/graph/layout";

import { asList, asObject, type JsonObject, textOf, withKey, without } from "../forms/json";
import { entryOf, type Link, linksOf, tasksOf } from "./graph";
import { freePlace, isArranged, type Places, placesOf } from "./places";
import { branchesOf, type Renaming, withReads, withTargets, withTemplates } from "./references";

const TEXT_KINDS: Kind[] = ["shell", "python", "echo", "workflow", "approval"];

function blank(kind: Kind): JsonObject {
  if (kind === "dummy") return {};
  if (kind === "sleep") return { sleep: "1m" };
  return { [kind]: TEXT_KINDS.includes(kind) ? "" : {} };
}

function withTasks(workflow: JsonObject, tasks: Iterable<readonly [string, JsonObject]>): JsonObject {
  return { ...workflow, tasks: Object.fromEntries(tasks) };
}

function eachTask(workflow: JsonObject, change: (task: JsonObject, name: string) => JsonObject): JsonObject {
  return withTasks(
    workflow,
    [...tasksOf(workflow)].map(([name, task]) => [name, change(task, name)]),
  );
}

/** An entry that says nothing but its task is written as that name. */
function withAfter(task: JsonObject, entries: JsonObject[]): JsonObject {
  const after = entries.map((entry) => (Object.keys(entry).length === 1 ? (entry.task ?? entry) : entry));
  return after.length > 0 ? { after, ...without(task, ["after"]) } : without(task, ["after"]);
}

function withPredecessors(task: JsonObject, rename: Renaming): JsonObject {
  const entries = asList(task.after).map(entryOf);
  if (entries.every((entry) => rename(textOf(entry.task)) === textOf(entry.task))) return task;
  const renamed = entries.flatMap((entry) => {
    const name = rename(textOf(entry.task));
    return name === undefined ? [] : [{ ...entry, task: name }];
  });
  return withAfter(task, renamed);
}

function withReferences(task: JsonObject, rename: Renaming): JsonObject {
  return withTargets(withReads(withPredecessors(task, rename), rename), rename);
}

export function freeName(workflow: JsonObject, wanted: string): string {
  const [tasks, stem] = [tasksOf(workflow), wanted.replace(/_\d+$/, "")];
  let name = wanted;
  for (let number = 2; tasks.has(name); number += 1) name = `${stem}_${number}`;
  return name;
}

/** Every card gets its position, or the others would shift about the ones that were moved. */
export function move(workflow: JsonObject, moved: Places): JsonObject {
  const places = placesOf(workflow);
  return eachTask(workflow, (task, name) => {
    const place = moved.get(name) ?? (task.position ? undefined : places.get(name));
    return place ? { ...task, position: { x: Math.round(place.x), y: Math.round(place.y) } } : task;
  });
}

export function arrangeAutomatically(workflow: JsonObject): JsonObject {
  return eachTask(workflow, (task) => without(task, ["position"]));
}

function insert(workflow: JsonObject, name: string, task: JsonObject, at: Point | undefined): JsonObject {
  const before = at ? move(workflow, new Map()) : workflow;
  const after = withTasks(before, [...tasksOf(before), [name, task]]);
  return at ? move(after, new Map([[name, at]])) : after;
}

export function add(workflow: JsonObject, name: string, kind: Kind, at?: Point): JsonObject {
  return insert(workflow, name, blank(kind), at);
}

export function duplicate(workflow: JsonObject, original: string, name: string): JsonObject {
  const task = without(tasksOf(workflow).get(original) ?? {}, ["code", "position"]);
  const place = isArranged(workflow) ? placesOf(workflow).get(original) : undefined;
  return insert(workflow, name, task, place && freePlace(workflow, place));
}

export function remove(workflow: JsonObject, names: ReadonlySet<string>): JsonObject {
  const kept: Renaming = (name) => (names.has(name) ? undefined : name);
  return withTasks(
    workflow,
    [...tasksOf(workflow)].flatMap(([name, task]) =>
      names.has(name) ? [] : [[name, withReferences(task, kept)]],
    ),
  );
}

export function rename(workflow: JsonObject, from: string, to: string): JsonObject {
  const renamed = (name: string) => (name === from ? to : name);
  const tasks = [...tasksOf(workflow)];
  const params = new Set(
    [workflow, ...tasks.map(([, task]) => task)].flatMap((holder) => Object.keys(asObject(holder.params))),
  );
  return withTasks(
    workflow,
    tasks.map(([name, task]) => [
      renamed(name),
      asObject(withTemplates(withReferences(task, renamed), from, to, params)),
    ]),
  );
}

/** Adds the edge, or gives it these conditions. */
export function connect(
  workflow: JsonObject,
  from: string,
  to: string,
  conditions: JsonObject = {},
): JsonObject {
  return eachTask(workflow, (task, name) => {
    if (name !== to) return task;
    const entries = asList(task.after).map(entryOf);
    const index = entries.findIndex((entry) => textOf(entry.task) === from);
    const entry = { task: from, ...without(conditions, ["task"]) };
    return withAfter(task, index < 0 ? [...entries, entry] : entries.with(index, entry));
  });
}

/** Also removes what would imply these edges again. */
export function disconnect(workflow: JsonObject, links: Pick<Link, "from" | "to">[]): JsonObject {
  const tasks = new Map(tasksOf(workflow));
  const but = (gone: string) => (name: string) => (name === gone ? undefined : name);
  for (const { from, to } of links) {
    const [source, target] = [tasks.get(from), tasks.get(to)];
    if (source) tasks.set(from, withTargets(source, but(to)));
    if (target) tasks.set(to, withReads(withPredecessors(target, but(from)), but(from)));
  }
  return withTasks(workflow, tasks);
}

/** A task that stops being a branch loses that edge, or it would run whichever branch is taken. */
export function setTask(workflow: JsonObject, name: string, task: JsonObject): JsonObject {
  const before = tasksOf(workflow).get(name);
  if (!before) return workflow;
  const changed = withKey(workflow, "tasks", { ...asObject(workflow.tasks), [name]: task });
  const targets = (one: JsonObject) => new Set(branchesOf(one).map(([target]) => target));
  const [were, are] = [targets(before), targets(task)];
  const stale = [...linksOf(changed).values()].filter(
    ({ from, to, entry }) => from === name && were.has(to) && !are.has(to) && Object.keys(entry).length === 1,
  );
  return stale.length > 0 ? disconnect(changed, stale) : changed;
}
