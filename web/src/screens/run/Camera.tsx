import { useReactFlow, useViewportStore } from "@xyflow/react";
import { useEffect, useEffectEvent, useRef } from "react";

import { CARD, type Point } from "@/graph/layout";

const MARGIN = 48;
/** A graph that would have to be smaller than this to fit is shown in part. */
const READABLE = 0.7;
const ZOOM_OF_A_PART = 0.9;

interface Props {
  points: Map<string, Point>;
  selected: string | undefined;
  /** The task to show while none is selected. */
  urgent: string | undefined;
}

/** Frames the graph when it opens or its box changes, and keeps the selected task in sight. A change of state moves nothing. */
export function Camera({ points, selected, urgent }: Props) {
  const [flow, width, height] = [
    useReactFlow(),
    useViewportStore(({ width }) => width),
    useViewportStore(({ height }) => height),
  ];
  const framed = useRef<{ points: unknown; width: number; height: number }>(undefined);
  const aim = useEffectEvent(() => {
    const focus = points.get(selected ?? "") ?? points.get(urgent ?? "");
    if (!focus || !width || !height) return;
    const last = framed.current;
    const isSameBox = last?.points === points && last.width === width && last.height === height;
    framed.current = { points, width, height };
    const view = flow.getViewport();
    const axes = [axis("x", CARD.width, width), axis("y", CARD.height, height)] as const;
    if (isSameBox && (!selected || axes.every(({ shows }) => shows(focus, view, view.zoom)))) return;
    const fit = Math.min(1, ...axes.map(({ fit }) => fit));
    const zoom = isSameBox ? view.zoom : fit >= READABLE ? fit : ZOOM_OF_A_PART;
    void flow.setViewport({ x: axes[0].shift(focus, zoom), y: axes[1].shift(focus, zoom), zoom });
  });

  function axis(side: keyof Point, card: number, box: number) {
    const places = [...points.values()].map((point) => point[side]);
    const from = places.reduce((one, other) => Math.min(one, other));
    const to = places.reduce((one, other) => Math.max(one, other)) + card;
    return {
      fit: (box - 2 * MARGIN) / (to - from),
      shows: (point: Point, shift: Point, zoom: number) =>
        point[side] * zoom + shift[side] >= 0 && (point[side] + card) * zoom + shift[side] <= box,
      /** Puts the card in the middle, as far as that shows no empty space beyond the graph. */
      shift(point: Point, zoom: number) {
        const [least, most] = [box - MARGIN - to * zoom, MARGIN - from * zoom];
        const wanted = box / 2 - (point[side] + card / 2) * zoom;
        return least >= most ? (least + most) / 2 : Math.min(most, Math.max(least, wanted));
      },
    };
  }

  useEffect(() => aim(), [points, selected, width, height]);
  return null;
}
