import { useSearchParams } from "react-router";

import { formatTime } from "@/ui/Time";

import type { RunQuery } from "./runs";

const KEYS = ["workflow", "state", "trigger", "from", "to"] as const;
const DAY_MS = 86_400_000;

export type Filters = Partial<Record<(typeof KEYS)[number], string>>;

function only(read: (key: keyof Filters) => string | null | undefined): Record<string, string> {
  return Object.fromEntries(KEYS.flatMap((key) => (read(key) ? [[key, read(key) ?? ""]] : [])));
}

/** Setting them goes back to the first page. */
export function useFilters(): [Filters, (filters: Filters) => void] {
  const [search, setSearch] = useSearchParams();
  return [only((key) => search.get(key)), (filters) => setSearch(only((key) => filters[key]))];
}

/** The instant at which a day begins in a zone. `midnight` is when it does in UTC. */
function startOfDay(midnight: number, zone: string): number {
  const clock = (at: number) => Date.parse(`${formatTime(at, zone).replace(" ", "T")}Z`);
  // The clocks may change on that day, so the offsets before and after it are both tried.
  const tries = [midnight - DAY_MS, midnight + DAY_MS].map((at) => midnight - (clock(at) - at));
  return Math.min(...tries.filter((at) => clock(at) >= midnight));
}

/** A day is taken whole, in the zone on screen. Anything else is for the server to read or refuse. */
function bound(value: string | undefined, zone: string, side: "from" | "to"): string | undefined {
  const midnight = Date.parse(`${value}T00:00:00Z`);
  if (Number.isNaN(midnight) || new Date(midnight).toISOString().slice(0, 10) !== value) return value;
  const at = startOfDay(side === "from" ? midnight : midnight + DAY_MS, zone);
  return Number.isFinite(at) ? new Date(at).toISOString() : value;
}

export function queryOf(filters: Filters, zone: string): RunQuery {
  return {
    ...filters,
    from: bound(filters.from, zone, "from"),
    to: bound(filters.to, zone, "to"),
  } as RunQuery;
}
