import { useSearchParams } from "react-router";

/** Filters are in the URL, so that a link shows the same list. */
export function useFilter(key: string): [string | undefined, (value: string | null) => void] {
  const [search, setSearch] = useSearchParams();
  const set = (value: string | null) => {
    const next = new URLSearchParams(location.search);
    if (value) next.set(key, value);
    else next.delete(key);
    setSearch(next, { replace: true });
  };
  return [search.get(key) || undefined, set];
}
