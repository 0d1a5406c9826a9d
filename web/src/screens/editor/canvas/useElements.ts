import type { Edge } from "@xyflow/react";
import { useMemo, useRef } from "react";

import { CARD_NODE } from "@/graph/Card";
import { CARD } from "@/graph/layout";
import { defineText } from "@/text";

import { type Findings, taskOf } from "../draft/useCheck";
import classes from "../Editor.module.css";
import { type JsonObject, textOf } from "../forms/json";
import { type Link, linksOf, tasksOf } from "../model/graph";
import { type Places, placesOf } from "../model/places";
import type { TaskNode } from "./TaskCard";

export const useLinkText = defineText({
  edge: (from: string, to: string) => [`Edge from ${from} to ${to}`, `从 ${from} 到 ${to} 的连线`],
  failure: ["on failure", "失败时"],
  done: ["when done", "结束时"],
  if: ["if", "条件"],
  then: ["then", "成立"],
  else: ["else", "不成立"],
  default: ["default", "默认"],
});

const LONGEST_LABEL = 14;
const DOT_RADIUS = 6;
/** Edges end beside the dots, which would hide their arrows. */
const HANDLES = CARD_NODE.handles?.map((handle) => ({
  ...handle,
  x: handle.x + (handle.type === "source" ? DOT_RADIUS : -DOT_RADIUS),
}));

/** When an edge is followed, in words. Empty for a plain one. */
export function conditionsOf({ entry, branch }: Link, text: ReturnType<typeof useLinkText>): string {
  const bare = (template: string) => template.replace(/^#\{(.*)\}$/s, "$1");
  const isWord = branch === "then" || branch === "else" || branch === "default";
  return [
    isWord ? text[branch] : bare(branch ?? ""),
    (entry.on === "failure" || entry.on === "done") && text[entry.on],
    entry.if !== undefined && `${text.if} ${bare(textOf(entry.if))}`,
  ]
    .filter(Boolean)
    .join(", ");
}

/** Hands out an element of the last render for as long as it is the same, so that React Flow does not draw it again. */
function useReuse<T extends { id: string }>(elements: T[], isSame: (one: T, other: T) => boolean): T[] {
  const latest = useRef<T[]>([]);
  return useMemo(() => {
    const before = latest.current;
    const known = new Map(before.map((element) => [element.id, element]));
    const reused = elements.map((element) => {
      const old = known.get(element.id);
      return old && isSame(old, element) ? old : element;
    });
    if (reused.length !== before.length || reused.some((element, index) => element !== before[index]))
      latest.current = reused;
    return latest.current;
  }, [elements, isSame]);
}

const isSameNode = (one: TaskNode, other: TaskNode) =>
  one.data.task === other.data.task &&
  one.data.message === other.data.message &&
  one.selected === other.selected &&
  one.position.x === other.position.x &&
  one.position.y === other.position.y;

const isSameEdge = (one: Edge, other: Edge) =>
  one.label === other.label && one.selected === other.selected && one.ariaLabel === other.ariaLabel;

export function useNodes(
  workflow: JsonObject,
  findings: Findings,
  selected: ReadonlySet<string>,
  dragged: Places,
) {
  const nodes = useMemo(() => {
    const places = placesOf(workflow);
    // A task's first error goes in last, and so is the one that stays.
    const marks = new Map(
      (["warnings", "errors"] as const).flatMap((gravity) =>
        findings[gravity]
          .toReversed()
          .map((one) => [taskOf(one), { gravity, message: one.message }] as const),
      ),
    );
    return [...tasksOf(workflow)].map(([id, task]): TaskNode => ({
      ...CARD_NODE,
      id,
      type: "task",
      measured: CARD,
      handles: HANDLES,
      position: places.get(id) ?? { x: 0, y: 0 },
      selected: selected.has(id),
      ariaLabel: id,
      data: { task, ...marks.get(id) },
    }));
  }, [workflow, findings, selected]);
  const resting = useReuse(nodes, isSameNode);
  return useMemo(
    () =>
      resting.map((node) => {
        const position = dragged.get(node.id);
        return position ? { ...node, position } : node;
      }),
    [resting, dragged],
  );
}

export function useEdges(workflow: JsonObject, selected: ReadonlySet<string>) {
  const text = useLinkText();
  const edges = useMemo(
    () =>
      [...linksOf(workflow).values()].map((link): Edge => {
        const said = conditionsOf(link, text);
        return {
          id: link.id,
          source: link.from,
          target: link.to,
          selected: selected.has(link.id),
          label: said.length > LONGEST_LABEL ? `${said.slice(0, LONGEST_LABEL - 2)}…` : said || undefined,
          className: said ? classes.conditional : undefined,
          ariaLabel: text.edge(link.from, link.to),
        };
      }),
    [workflow, selected, text],
  );
  return useReuse(edges, isSameEdge);
}
