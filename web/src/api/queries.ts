import { notifications } from "@mantine/notifications";
import { MutationCache, QueryCache, QueryClient, useQuery } from "@tanstack/react-query";

import { all, api, ApiError } from "./client";

export const IDENTITY = ["identity"];

export function isSignedOut(error: unknown): boolean {
  return error instanceof ApiError && error.status === 401;
}

/** A failed mutation shows a notification, unless it has `meta: { inline: true }` and shows the error itself. */
export const queries: QueryClient = new QueryClient({
  defaultOptions: {
    queries: {
      staleTime: Infinity,
      networkMode: "always",
      retry: (failures, error) => failures < 2 && !(error instanceof ApiError && error.status < 500),
    },
    mutations: { networkMode: "always" },
  },
  queryCache: new QueryCache({
    onError(error, query) {
      if (isSignedOut(error) && query.queryKey[0] !== IDENTITY[0])
        void queries.invalidateQueries({ queryKey: IDENTITY });
    },
  }),
  mutationCache: new MutationCache({
    onError(error, _variables, _context, mutation) {
      if (isSignedOut(error)) void queries.invalidateQueries({ queryKey: IDENTITY });
      if (!mutation.meta?.inline)
        notifications.show({ color: "red", message: error.message, autoClose: 10_000 });
    },
    // A person's own change shows even if the stream of changes is down.
    onSuccess: () => void queries.invalidateQueries(),
  }),
});

export function useWorkflows(ws: string) {
  return useQuery({
    queryKey: ["workflows", ws, "list"],
    queryFn: () =>
      all((query) => api.GET("/api/v1/workspaces/{ws}/workflows", { params: { path: { ws }, query } })),
  });
}
