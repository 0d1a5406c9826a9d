import type { Schemas } from "@/api/client";
import { defineText } from "@/text";

const useText = defineText({
  layer: (number: string) => [`Layer ${number}`, `第 ${number} 层`],
  rerun: (id: number) => [`Rerun #${id}`, `重跑 #${id}`],
  backfill: (id: number) => [`Backfill #${id}`, `补数 #${id}`],
});

/** Layers that come from lineage have only a number. */
export function useLayerName(): (layer: string) => string {
  const text = useText();
  return (layer) => (/^\d+$/.test(layer) ? text.layer(layer) : layer);
}

export function useRerunName(): (run: Pick<Schemas["Run"], "id" | "workflow">) => string {
  const text = useText();
  return ({ id, workflow }) => (workflow.startsWith("backfill") ? text.backfill(id) : text.rerun(id));
}

/** As it is named from the workspace `ws`. */
export function workflowName({ workspace, workflow }: Schemas["PlannedRun"], ws: string): string {
  return workspace === ws ? workflow : `${workspace}/${workflow}`;
}
