import { useCallback } from "react";
import { useSearchParams } from "react-router";

/** Kept in the URL, so that a link shows the same. It adds nothing to the history: Back leaves the run. */
export function useChoice(name: "task" | "view"): [string | undefined, (value: string | undefined) => void] {
  const [query, setQuery] = useSearchParams();
  const choose = useCallback(
    (value: string | undefined) => {
      const next = new URLSearchParams(location.search);
      if (value === undefined) next.delete(name);
      else next.set(name, value);
      setQuery(next, { replace: true });
    },
    [name, setQuery],
  );
  return [query.get(name) ?? undefined, choose];
}
