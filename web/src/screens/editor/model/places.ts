import { CARD, layOut, type Point } from "@/graph/layout";

import { asObject, type JsonObject } from "../forms/json";
import { linksOf, perDraft, tasksOf } from "./graph";

export type Places = ReadonlyMap<string, Point>;

const STEP = CARD.height + 24;

function positionOf(task: JsonObject): Point | undefined {
  const { x, y } = asObject(task.position);
  const point = { x: Number(x), y: Number(y) };
  return Number.isFinite(point.x + point.y) ? point : undefined;
}

/** Whether somebody has put a card in its place. Until then the layout is automatic, and is not saved. */
export const isArranged = perDraft((workflow) => [...tasksOf(workflow).values()].some(positionOf));

/** Most edits leave the graph's shape as it is. */
let latest: { shape: string; places: Places } | undefined;

function automatic(workflow: JsonObject, names: string[]): Places {
  const links = [...linksOf(workflow).values()].map(({ from, to }) => [from, to] as const);
  const shape = JSON.stringify([names, links]);
  if (latest?.shape !== shape) latest = { shape, places: layOut(names, links) };
  return latest.places;
}

/** Cards with no position are laid out below those that have one. */
export const placesOf = perDraft((workflow): Places => {
  const places = new Map<string, Point>();
  const loose: string[] = [];
  for (const [name, task] of tasksOf(workflow)) {
    const position = positionOf(task);
    if (position) places.set(name, position);
    else loose.push(name);
  }
  if (loose.length === 0) return places;
  const laidOut = automatic(workflow, loose);
  if (places.size === 0) return laidOut;
  const bottom = [...places.values()].reduce((most, { y }) => Math.max(most, y), -Infinity);
  const top = [...laidOut.values()].reduce((least, { y }) => Math.min(least, y), Infinity);
  for (const [name, { x, y }] of laidOut) places.set(name, { x, y: y - top + bottom + STEP });
  return places;
});

/** The first place at or below this one where a card covers no other. */
export function freePlace(workflow: JsonObject, wanted: Point): Point {
  const column = [...placesOf(workflow).values()].filter(({ x }) => Math.abs(x - wanted.x) < CARD.width);
  let y = wanted.y;
  for (const other of column.sort((one, another) => one.y - another.y))
    if (Math.abs(other.y - y) < STEP) y = other.y + STEP;
  return { x: wanted.x, y };
}
