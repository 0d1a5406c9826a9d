import { notifications } from "@mantine/notifications";
import { useReactFlow } from "@xyflow/react";
import { useRef, useState } from "react";

import type { Kind } from "@/graph/kinds";
import { CARD, type Point } from "@/graph/layout";
import { defineText } from "@/text";

import type { Draft } from "./draft/Draft";
import * as edits from "./model/edits";
import { downstreamOf, type Link, linkId, linksOf, tasksOf } from "./model/graph";
import { freePlace, isArranged, placesOf } from "./model/places";

const useText = defineText({
  circle: ["These cannot be connected: that would make a circle.", "无法连接：这样会形成环。"],
});

const LEGIBLE_ZOOM = 0.8;

export interface Selection {
  tasks: ReadonlySet<string>;
  links: ReadonlySet<string>;
  /** Changes whenever something else is selected, but not when a selected task is renamed. */
  serial: number;
}

export type Editing = ReturnType<typeof useEditing>;

/** What can be done to the graph, from wherever it is asked for, and what that does to the selection and the view. */
export function useEditing(draft: Draft) {
  const [text, flow] = [useText(), useReactFlow()];
  const board = useRef<HTMLDivElement>(null);
  const [selection, setSelection] = useState<Selection>({ tasks: new Set(), links: new Set(), serial: 0 });
  const [openLink, setOpenLink] = useState<Link>();
  const now = () => draft.state.workflow;

  function select(names: string[]) {
    setSelection(({ serial }) => ({ tasks: new Set(names), links: new Set(), serial: serial + 1 }));
  }

  function show(name: string) {
    select([name]);
    bringIntoView(name);
  }

  function bringIntoView(name: string) {
    const [place, frame] = [placesOf(now()).get(name), board.current?.getBoundingClientRect()];
    if (!place || !frame) return;
    const start = flow.flowToScreenPosition(place);
    const end = flow.flowToScreenPosition({ x: place.x + CARD.width, y: place.y + CARD.height });
    if (start.x < frame.left || start.y < frame.top || end.x > frame.right || end.y > frame.bottom)
      void flow.setCenter(place.x + CARD.width / 2, place.y + CARD.height / 2, {
        zoom: Math.max(flow.getZoom(), LEGIBLE_ZOOM),
      });
  }

  /** The corner of a card whose middle is at this point of the screen. */
  function placeAt(point: Point): Point {
    const { x, y } = flow.screenToFlowPosition(point);
    return { x: x - CARD.width / 2, y: y - CARD.height / 2 };
  }

  /** `droppedAt` is a point of the screen. */
  function add(kind: Kind, droppedAt?: Point) {
    const [name, frame] = [edits.freeName(now(), kind), board.current?.getBoundingClientRect()];
    const middle = frame && placeAt({ x: frame.left + frame.width / 2, y: frame.top + frame.height / 2 });
    const free = middle && isArranged(now()) ? freePlace(now(), middle) : undefined;
    draft.edit((workflow) => edits.add(workflow, name, kind, droppedAt ? placeAt(droppedAt) : free));
    if (droppedAt) select([name]);
    else show(name);
  }

  function duplicate(original: string) {
    const name = edits.freeName(now(), original);
    draft.edit((workflow) => edits.duplicate(workflow, original, name));
    show(name);
  }

  function rename(from: string, to: string) {
    draft.edit((workflow) => edits.rename(workflow, from, to));
    setSelection((before) => (before.tasks.has(from) ? { ...before, tasks: new Set([to]) } : before));
  }

  function connect(from: string, to: string) {
    if (from === to || linksOf(now()).has(linkId(from, to))) return;
    if (downstreamOf(now(), to).has(from)) notifications.show({ color: "orange", message: text.circle });
    else draft.edit((workflow) => edits.connect(workflow, from, to));
    // The automatic layout may have moved it far.
    if (!isArranged(now())) bringIntoView(to);
  }

  function remove(names: Iterable<string>, ids: Iterable<string> = []) {
    const gone = new Set([...names].filter((name) => tasksOf(now()).has(name)));
    const links = [...ids].flatMap((id) => linksOf(now()).get(id) ?? []);
    if (gone.size + links.length === 0) return;
    draft.edit((workflow) => edits.remove(edits.disconnect(workflow, links), gone));
    // What had the focus is gone.
    if (gone.size > 0) board.current?.focus();
  }

  function arrange() {
    if (isArranged(now())) draft.edit(edits.arrangeAutomatically);
    requestAnimationFrame(() => void flow.fitView({ maxZoom: 1 }));
  }

  return {
    ...{ board, selection, setSelection, select, show, openLink, setOpenLink },
    ...{ edit: draft.edit, add, duplicate, rename, connect, remove, arrange },
  };
}
