import { useQuery } from "@tanstack/react-query";

import type { JsonObject } from "@/screens/editor/forms/json";

import { api, ApiError } from "./client";

export interface Definition {
  version: number;
  workflow: JsonObject;
}

/** The current version, unless one is named. Null if there is no such workflow. */
export async function readDefinition(ws: string, name: string, version?: number): Promise<Definition | null> {
  const { data, error, response } = await api.GET("/api/v1/workspaces/{ws}/workflows/{name}", {
    params: { path: { ws, name }, query: { version } },
  });
  if (response.status === 404) return null;
  if (!response.ok) throw new ApiError(response, error);
  return { version: Number(response.headers.get("ETag")?.replace(/\D/g, "")), workflow: data as JsonObject };
}

export function useDefinition(ws: string, name: string | undefined) {
  return useQuery({
    queryKey: ["workflows", ws, "current", name],
    queryFn: () => (name === undefined ? null : readDefinition(ws, name)),
  });
}
