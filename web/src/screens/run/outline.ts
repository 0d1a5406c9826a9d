import { keepPreviousData, useQuery } from "@tanstack/react-query";

import type { Schemas } from "@/api/client";
import { readDefinition } from "@/api/definition";
import { type Kind, kindOf } from "@/graph/kinds";

/** An entry of a task's `after`. */
export interface Link {
  task: string;
  on?: "success" | "failure" | "done";
  if?: string;
}

/** What a run's version says of each task. */
export type Outline = Map<string, { kind: Kind; after: Link[]; description?: string }>;

/** The schema also allows what a person may write, but a saved workflow has only this form. */
type SavedTasks = Record<string, { after?: (string | Link)[]; description?: string }>;

export function useOutline({ workspace: ws, workflow: name, version }: Schemas["Run"]) {
  return useQuery({
    // A version never changes, so this has no subject.
    queryKey: ["outline", ws, name, version],
    placeholderData: keepPreviousData,
    structuralSharing: false,
    staleTime: "static",
    queryFn: async (): Promise<Outline> => {
      const definition = await readDefinition(ws, name, version);
      if (!definition) throw new Error(`${name} has no version ${version}.`);
      return new Map(
        Object.entries(definition.workflow.tasks as SavedTasks).map(([name, task]) => [
          name,
          {
            kind: kindOf(task),
            description: task.description,
            after: (task.after ?? []).map((link) => (typeof link === "string" ? { task: link } : link)),
          },
        ]),
      );
    },
  });
}
