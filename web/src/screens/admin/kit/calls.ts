import { useInfiniteQuery, useMutation, useQueries } from "@tanstack/react-query";

import type { Schemas } from "@/api/client";
import { useWorkspace } from "@/app/session";

/** What a list changes with. */
type Subject = Schemas["Subject"];

export interface Read<T> {
  data: T | undefined;
  error: Error | null;
  refetch: () => unknown;
  /** Reads the next page, if there is one. */
  more?: () => void;
}

/** The parameters of a call on the present workspace, and on one thing in it. */
export function useScope() {
  const ws = useWorkspace().name;
  return {
    ws,
    here: { params: { path: { ws } } },
    named: (name: string) => ({ params: { path: { ws, name } } }),
  };
}

/** Reads again at a change of any of the subjects. `home` is null for what belongs to no workspace. */
export function useRead<T>(
  subjects: [Subject, ...Subject[]],
  [home, ...key]: [string | null, ...unknown[]],
  queryFn: () => Promise<T>,
): Read<T> {
  const reads = useQueries({
    queries: subjects.map((subject) => ({ queryKey: [subject, home, "admin", ...key], queryFn })),
  });
  return reads.reduce((newest, read) => (read.dataUpdatedAt > newest.dataUpdatedAt ? read : newest));
}

/** For a history, which is too long to read whole. */
export function usePages<T>(
  subject: Subject,
  [home, ...key]: [string | null, ...unknown[]],
  page: (query: { limit: number; cursor?: string }) => Promise<{ items: T[]; next?: string | null }>,
): Read<T[]> {
  const { data, error, refetch, hasNextPage, fetchNextPage } = useInfiniteQuery({
    queryKey: [subject, home, "admin", ...key],
    queryFn: ({ pageParam }) => page({ limit: 50, cursor: pageParam }),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: ({ next }) => next,
  });
  const more = hasNextPage ? () => void fetchNextPage() : undefined;
  return { data: data?.pages.flatMap(({ items }) => items), error, refetch, more };
}

/** Makes a change that needs no form. A failure shows as a notification. */
export function useAct(): (change: () => Promise<unknown>) => void {
  return useMutation({ mutationFn: (change: () => Promise<unknown>) => change() }).mutate;
}

/** For rows that are at hand already. */
export function known<T>(rows: T[]): Read<T[]> {
  return { data: rows, error: null, refetch: () => undefined };
}
