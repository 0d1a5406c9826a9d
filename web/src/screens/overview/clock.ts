import { useEffect, useEffectEvent } from "react";

/** Past this a timer would fire at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Acts once at this instant, or now if it has passed. */
export function useAlarm(at: number | undefined, act: () => unknown): void {
  const ring = useEffectEvent(act);
  useEffect(() => {
    if (at === undefined) return;
    const timer = setTimeout(() => ring(), Math.min(at - Date.now(), LONGEST_TIMER_MS));
    return () => clearTimeout(timer);
  }, [at]);
}
