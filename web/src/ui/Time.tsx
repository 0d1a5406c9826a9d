import { use, useEffect, useState } from "react";

import { zone as chosenZone } from "@/app/preferences";
import { WorkspaceContext } from "@/app/session";
import { defineText } from "@/text";

/** The zone that times are shown in, which the header states. */
export function useZone(): string {
  const workspace = use(WorkspaceContext);
  return chosenZone.useValue() || workspace?.timezone || "UTC";
}

const formats = new Map<string, Intl.DateTimeFormat>();

/** As `2026-01-15 02:00:00`, which is how Sweden writes it. */
export function formatTime(at: string | number, timeZone: string): string {
  const format =
    formats.get(timeZone) ??
    new Intl.DateTimeFormat("sv-SE", { timeZone, dateStyle: "short", timeStyle: "medium" });
  formats.set(timeZone, format);
  return format.format(new Date(at));
}

export function Time({ at }: { at: string | null | undefined }) {
  const zone = useZone();
  if (!at) return "–";
  const shown = formatTime(at, zone);
  return (
    <time dateTime={at} title={`${shown} ${zone}`} style={{ whiteSpace: "nowrap" }}>
      {shown}
    </time>
  );
}

const useUnits = defineText({
  d: ["d", "天"],
  h: ["h", "小时"],
  m: ["m", "分"],
  s: ["s", "秒"],
  ms: ["ms", "毫秒"],
});

/** Writes milliseconds in their two largest units. */
export function useDurationFormat(): (ms: number) => string {
  const { d, h, m, s, ms: milli } = useUnits();
  return (ms) => {
    const seconds = Math.floor(ms / 1000);
    const [minutes, hours] = [Math.floor(seconds / 60), Math.floor(seconds / 3600)];
    if (ms < 1000) return `${Math.max(0, Math.floor(ms))}${milli}`;
    if (seconds < 10) return `${Math.floor(ms / 100) / 10}${s}`;
    if (seconds < 60) return `${seconds}${s}`;
    if (minutes < 60) return `${minutes}${m} ${seconds % 60}${s}`;
    return hours < 24
      ? `${hours}${h} ${minutes % 60}${m}`
      : `${Math.floor(hours / 24)}${d} ${hours % 24}${h}`;
  };
}

/** The browser's clock, read each second while it `ticks`. */
export function useNow(ticks = true): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    if (!ticks) return;
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, [ticks]);
  return now;
}

/** Counts on while there is no end. */
export function Duration({ from, to }: { from: string | null | undefined; to: string | null | undefined }) {
  const [format, now] = [useDurationFormat(), useNow(Boolean(from && !to))];
  return (
    <span style={{ whiteSpace: "nowrap" }}>
      {from ? format((to ? Date.parse(to) : now) - Date.parse(from)) : "–"}
    </span>
  );
}
