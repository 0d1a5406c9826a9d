// The places, other than `after`, where a task names another.

import { asList, asObject, isObject, type Json, type JsonObject, textOf, withKey } from "../forms/json";

/** The tasks that a switch or a condition chooses among, each with when it is chosen. */
export function branchesOf(task: JsonObject): [target: string, when: string][] {
  const [choice, condition] = [asObject(task.switch), asObject(task.condition)];
  const each = (targets: Json | undefined, when: string) =>
    asList(targets).map((target): [string, string] => [textOf(target), when]);
  return [
    ...asList(choice.cases).flatMap((one) => each(asObject(one).then, textOf(asObject(one).if))),
    ...each(choice.default, "default"),
    ...each(condition.then, "then"),
    ...each(condition.else, "else"),
  ];
}

/** The tasks whose outcome a condition reads. */
export function readsOf(task: JsonObject): string[] {
  const read = (check: Json | undefined): string[] => {
    const { task: name, all, any } = asObject(check);
    return [...asList(name).map(textOf), ...[...asList(all), ...asList(any)].flatMap(read)];
  };
  return read(asObject(task.condition).when);
}

/** Gives a name's replacement, or nothing to drop it. */
export type Renaming = (name: string) => string | undefined;

export function withTargets(task: JsonObject, rename: Renaming): JsonObject {
  if (branchesOf(task).every(([target]) => rename(target) === target)) return task;
  const within = (holder: JsonObject, key: string) => {
    const targets = asList(holder[key]).flatMap((target) => rename(textOf(target)) ?? []);
    return withKey(holder, key, targets.length > 0 ? targets : undefined);
  };
  if (!isObject(task.switch))
    return { ...task, condition: within(within(asObject(task.condition), "then"), "else") };
  // A case that has lost its tasks stays, or its values would fall to the next one unnoticed.
  const cases = asList(task.switch.cases).map((one) => ({ then: [], ...within(asObject(one), "then") }));
  return { ...task, switch: { ...within(task.switch, "default"), cases } };
}

export function withReads(task: JsonObject, rename: Renaming): JsonObject {
  if (readsOf(task).every((name) => rename(name) === name)) return task;
  const within = (check: JsonObject): JsonObject | undefined => {
    if (check.task !== undefined) {
      const name = rename(textOf(check.task));
      return name === undefined ? undefined : { ...check, task: name };
    }
    const key = check.all ? "all" : "any";
    const parts = asList(check[key]).flatMap((part) => within(asObject(part)) ?? []);
    return parts.length > 0 ? { ...check, [key]: parts } : undefined;
  };
  const condition = asObject(task.condition);
  return { ...task, condition: withKey(condition, "when", within(asObject(condition.when))) };
}

const NODE_CALL = /(\bgetNode(?:Status|Output)\(\s*)(["'])(.*?)\2/g;
const PLACEHOLDER = /([$!]\{)([^{}]+)\}/g;
/** Before a dot, these mean something of their own. */
const RESERVED = ["secret", "connection", "system", "item"];

/** Renames a task in `${task.output}` and `Job.getNodeStatus('task')`. `params` may have dots too, and stay. */
export function withTemplates(value: Json, from: string, to: string, params: ReadonlySet<string>): Json {
  const within = (part: Json) => withTemplates(part, from, to, params);
  if (Array.isArray(value)) return value.map(within);
  if (isObject(value))
    return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, within(part)]));
  if (typeof value !== "string" || !value.includes(from)) return value;
  const isOutput = (name: string) =>
    name.startsWith(`${from}.`) && !params.has(name) && !RESERVED.includes(from);
  return value
    .replace(NODE_CALL, (whole, call: string, quote: string, name: string) =>
      name === from ? `${call}${quote}${to}${quote}` : whole,
    )
    .replace(PLACEHOLDER, (whole, opening: string, name: string) =>
      isOutput(name) ? `${opening}${to}${name.slice(from.length)}}` : whole,
    );
}
