import type { Schemas } from "@/api/client";
import { CARD, layOut, type Point } from "@/graph/layout";

type Link = Schemas["LineageEdge"];

/** Leaves room for the labels of links. */
const STRETCH = 1.2;
const GAP = 24;

export const fullName = ({ workspace, name }: Schemas["LineageNode"]) => `${workspace}/${name}`;

/** Workflows with no link stand in rows below the graph, which they would otherwise make tall and thin. */
export function place({ workflows, edges }: Schemas["Lineage"]): Map<string, Point> {
  const links = edges
    .filter(({ upstream, downstream }) => upstream !== downstream)
    .map(({ upstream, downstream }) => [upstream, downstream] as const);
  const [linked, names] = [new Set(links.flat()), workflows.map(fullName)];
  const points = layOut(
    names.filter((name) => linked.has(name)),
    links,
  );
  let top = 0;
  for (const point of points.values()) {
    point.x *= STRETCH;
    top = Math.max(top, point.y + CARD.height + 2 * GAP);
  }
  const lone = names.filter((name) => !linked.has(name));
  const columns = Math.max(3, Math.ceil(Math.sqrt(lone.length / 2)));
  lone.forEach((name, number) =>
    points.set(name, {
      x: (number % columns) * (CARD.width + GAP),
      y: top + Math.floor(number / columns) * (CARD.height + GAP),
    }),
  );
  return points;
}

/** The links between the same two workflows, which share a line. */
export function bundles(links: Link[]): [Link, ...Link[]][] {
  const byEnds = new Map<string, [Link, ...Link[]]>();
  for (const link of links) {
    const ends = `${link.upstream}/${link.downstream}`;
    byEnds.set(ends, [...(byEnds.get(ends) ?? []), link] as [Link, ...Link[]]);
  }
  return [...byEnds.values()];
}
