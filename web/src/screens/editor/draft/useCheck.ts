import { useDebouncedValue } from "@mantine/hooks";
import { keepPreviousData, useQuery } from "@tanstack/react-query";

import { answer, api, asText } from "@/api/client";
import { useWorkspace } from "@/app/session";

import type { JsonObject, Mistake } from "../forms/json";
import { perDraft, tasksOf } from "../model/graph";

export interface Findings {
  errors: Mistake[];
  warnings: Mistake[];
}

const NOTHING: Findings = { errors: [], warnings: [] };
const PAUSE_MS = 300;

let drafts = 0;
/** Stands for a draft in a query's key, which is compared as text at each render. */
const numberOf = perDraft(() => (drafts += 1));

/** What the server finds wrong with a draft. One that is yet to get its name or its first task is not blamed for it. */
export function useCheck(draft: JsonObject, isWanted: boolean): Findings {
  const { name: ws } = useWorkspace();
  const [workflow] = useDebouncedValue(draft, PAUSE_MS);
  const enabled = isWanted && tasksOf(workflow).size > 0;
  const { data } = useQuery({
    queryKey: ["draft", ws, numberOf(workflow)],
    enabled,
    gcTime: 0,
    placeholderData: keepPreviousData,
    async queryFn({ signal }): Promise<Findings> {
      const body = JSON.stringify({ ...workflow, name: workflow.name || "unnamed" });
      const { errors, warnings } = await answer(
        api.POST("/api/v1/workspaces/{ws}/check", { params: { path: { ws } }, body, signal, ...asText }),
      );
      return { errors, warnings };
    },
  });
  return (enabled && data) || NOTHING;
}

export function taskOf({ path }: Mistake): string | undefined {
  return path[0] === "tasks" && path.length > 1 ? String(path[1]) : undefined;
}
