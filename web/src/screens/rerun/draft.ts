import type { Schemas } from "@/api/client";

export interface DayRange {
  from: string;
  /** Empty for a single day. */
  to: string;
}

/** What the form holds. Each way of choosing keeps its own answers while another is shown. */
export interface Draft {
  way: "lineage" | "file" | "backfill";
  workflows: string[];
  backfilled: string | null;
  downstream: boolean;
  upstream: boolean;
  days: DayRange[];
  exclude: string[];
  paramName: string;
  /** Whether the date parameter is written as `20260115`. */
  compactDates: boolean;
  /** A `name=value` on each line. */
  params: string;
  parallel: number | string;
  reverse: boolean;
  urgent: boolean;
}

export interface DraftProps {
  draft: Draft;
  change: (changes: Partial<Draft>) => void;
}

export type Request =
  { kind: "rerun"; body: Schemas["RerunRequest"] } | { kind: "backfill"; body: Schemas["BackfillRequest"] };

export function newDraft(workflow: string | null, day: string): Draft {
  return {
    way: "lineage",
    workflows: workflow ? [workflow] : [],
    backfilled: workflow,
    downstream: false,
    upstream: false,
    days: [{ from: day, to: "" }],
    exclude: [],
    paramName: "",
    compactDates: false,
    params: "",
    parallel: 1,
    reverse: false,
    urgent: false,
  };
}

/** Undefined if a line has no name. */
export function readParams(text: string): Record<string, string> | undefined {
  const lines = text.split(/\r?\n/).filter((line) => line.trim());
  const pairs = lines.map((line) => {
    const at = Math.max(0, line.indexOf("="));
    return [line.slice(0, at).trim(), line.slice(at + 1)] as const;
  });
  return pairs.every(([name]) => name) ? Object.fromEntries(pairs) : undefined;
}

/** Undefined while the form lacks something. `layers` are those chosen from a plan file. */
export function requestOf(draft: Draft, layers: Schemas["Layer"][]): Request | undefined {
  const { way, workflows, backfilled, downstream, upstream, days, exclude, reverse, urgent } = draft;
  const params = readParams(draft.params);
  if (!params || days.some(({ from }) => !from)) return undefined;
  const dates = days.map(({ from, to }) => (to ? `${from}..${to}` : from));
  const shared = { dates, exclude, params, parallel: Number(draft.parallel) || 1, reverse, urgent };
  if (way === "backfill")
    return backfilled
      ? { kind: "backfill", body: { ...shared, workflow: backfilled, downstream } }
      : undefined;
  if ((way === "file" ? layers : workflows).length === 0) return undefined;
  const body = {
    ...shared,
    ...(way === "file" ? { layers } : { workflows, downstream, upstream }),
    dates: draft.compactDates ? dates.map((date) => date.replaceAll("-", "")) : dates,
    param_name: draft.paramName.trim() || undefined,
  };
  return { kind: "rerun", body };
}
