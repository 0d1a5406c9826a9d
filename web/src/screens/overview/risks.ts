import { useQuery } from "@tanstack/react-query";

import { answer, api, type Schemas } from "@/api/client";

import type { Activity } from "./activity";
import { useAlarm } from "./clock";

const KEPT_MS = 5 * 60_000;

export type Due = Schemas["ForecastRun"] & { deadline: string };

export interface Risk {
  due: Due;
  /** Absent until the run is made. */
  id?: number;
  isLate: boolean;
}

/** A forecast is costly, so it does not follow each change: after one at `changedAt` it is renewed when it is old. */
export function useForecast(ws: string, changedAt: number) {
  const forecast = useQuery({
    queryKey: ["forecast", ws],
    async queryFn({ signal }) {
      const params = { query: { workspace: ws } };
      const { from, runs } = await answer(api.GET("/api/v1/forecast", { params, signal }));
      return { from, due: runs.filter((run): run is Due => Boolean(run.deadline)) };
    },
    staleTime: KEPT_MS,
    refetchOnWindowFocus: false,
    retry: false,
  });
  const askedAt = Math.max(forecast.dataUpdatedAt, forecast.errorUpdatedAt);
  useAlarm(askedAt && changedAt > askedAt ? askedAt + KEPT_MS : undefined, forecast.refetch);
  return forecast;
}

/** Corrects the forecast by what has happened since: a run that has ended is dropped, and one that is overdue is late. */
export function risksOf(due: Due[], { running, waiting, hasMore }: Activity, now: number): Risk[] {
  const active = [...running, ...waiting].map(({ run }) => run);
  const byTick = new Map(active.map((run) => [`${run.planned_at} ${run.workflow}`, run.id]));
  const ids = new Set(active.map(({ id }) => id));
  return due
    .flatMap((due) => {
      const id = due.id ?? byTick.get(`${due.planned_at} ${due.workflow}`);
      const isActive = id !== undefined && ids.has(id);
      const isToCome = id === undefined && Date.parse(due.starts_at ?? due.planned_at) > now;
      const isLate = Date.parse(due.deadline) <= now;
      const isAtRisk = due.misses_deadline && (isActive || isToCome || hasMore);
      return isAtRisk || (isActive && isLate) ? [{ due, id, isLate }] : [];
    })
    .sort((a, b) => Date.parse(a.due.deadline) - Date.parse(b.due.deadline));
}
