import { isObject, type Json, type JsonObject } from "../forms/json";

/** Absent where a key is not there. */
type Value = Json | undefined;

/** A value that both have changed, each in another way. */
export interface Clash {
  id: string;
  path: string[];
  mine: Value;
  theirs: Value;
}

export type Side = "mine" | "theirs";

const isSame = (one: Value, other: Value) => JSON.stringify(one) === JSON.stringify(other);
const at = (holder: Value, key: string) =>
  isObject(holder) && Object.hasOwn(holder, key) ? holder[key] : undefined;

/** Takes what each side has changed since `base`. A clash goes to the side that was chosen for it. */
export function merge(
  base: JsonObject,
  mine: JsonObject,
  theirs: JsonObject,
  chosen: ReadonlyMap<string, Side>,
) {
  const clashes: Clash[] = [];
  function within(path: string[], base: Value, mine: Value, theirs: Value): Value {
    if (isSame(mine, base) || isSame(mine, theirs)) return theirs;
    const isPosition = path.length === 3 && path[0] === "tasks" && path[2] === "position";
    if (isSame(theirs, base) || isPosition) return mine;
    // Two new tasks of one name are not two edits of one task.
    const areRivals = base === undefined && path.length === 2;
    if (!isObject(mine) || !isObject(theirs) || areRivals) {
      const id = JSON.stringify(path);
      clashes.push({ id, path, mine, theirs });
      return chosen.get(id) === "theirs" ? theirs : mine;
    }
    return Object.fromEntries(
      Object.keys({ ...theirs, ...mine }).flatMap((key) => {
        const value = within([...path, key], at(base, key), at(mine, key), at(theirs, key));
        return value === undefined ? [] : [[key, value]];
      }),
    );
  }
  return { workflow: within([], base, mine, theirs) as JsonObject, clashes };
}
