import { notifications } from "@mantine/notifications";
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";

import { answer, api, ApiError, asText } from "@/api/client";
import { readDefinition } from "@/api/definition";
import { queries } from "@/api/queries";
import { paths } from "@/app/paths";
import { useWorkspace } from "@/app/session";
import { defineText } from "@/text";
import { announce } from "@/ui/confirm";

import { textOf } from "../forms/json";
import type { Draft } from "./Draft";
import { inSavedOrder } from "./order";

const useText = defineText({
  saved: (version: number) => [`Saved as version ${version}.`, `已保存为版本 ${version}。`],
  notSaved: ["Not saved", "未能保存"],
  unnamed: ["Give the workflow a name.", "请填写工作流名称。"],
  taken: ["A workflow of this name exists already.", "已存在同名工作流。"],
});

const MOST_LINES = 5;
const LINES = { description: { whiteSpace: "pre-line" } } as const;

interface Options {
  draft: Draft;
  /** The name that it was opened under, unless it is new. */
  name: string | undefined;
  onBadName: () => void;
  onConflict: () => void;
}

/** Saves only over the version that the draft began from, and under a new name only if that is free. */
export function useSaving({ draft, name: opened, onBadName, onConflict }: Options) {
  const [text, { name: ws }] = [useText(), useWorkspace()];
  const [badName, setBadName] = useState<{ name: string; why: "unnamed" | "taken" }>();

  const put = useMutation({
    meta: { inline: true },
    async mutationFn(name: string) {
      const { workflow, version } = draft.state;
      const saved = await answer(
        api.PUT("/api/v1/workspaces/{ws}/workflows/{name}", {
          params: { path: { ws, name }, header: { "If-Match": `"${name === opened ? version : 0}"` } },
          body: await inSavedOrder(workflow, { ws, name: opened, version }),
          ...asText,
        }),
      );
      // The server tidies what it saves, and a merge must begin from that.
      const read = await readDefinition(ws, name, saved.version).catch(() => null);
      const definition = read ?? { version: saved.version, workflow };
      queries.setQueryData(["workflows", ws, "current", name], definition);
      if (name === opened) draft.markSaved(workflow, definition);
      else {
        draft.restart(definition);
        // If a run is opened next, the way back must lead to the workflow, and not to an empty editor.
        history.replaceState(history.state, "", paths.workflow(ws, name));
      }
      return saved;
    },
  });

  function refuseName(name: string, why: "unnamed" | "taken") {
    setBadName({ name, why });
    onBadName();
  }

  function report(error: Error, name: string) {
    const problem = error instanceof ApiError ? error.problem : undefined;
    if (problem?.status === 412) return name === opened ? onConflict() : refuseName(name, "taken");
    const lines = problem?.errors?.length ? problem.errors.map(({ message }) => message) : [error.message];
    const message = lines.slice(0, MOST_LINES).join("\n");
    notifications.show({ color: "red", title: text.notSaved, message, styles: LINES, autoClose: 10_000 });
  }

  /** Whether it was saved. If not, the user has been told why. */
  async function save(): Promise<boolean> {
    const name = textOf(draft.state.workflow.name);
    if (!name) {
      refuseName(name, "unnamed");
      return false;
    }
    try {
      const { version, warnings = [] } = await put.mutateAsync(name);
      const [title, message] = [text.saved(version), warnings.slice(0, MOST_LINES).join("\n")];
      if (message) notifications.show({ color: "yellow", title, message, styles: LINES, autoClose: 10_000 });
      else announce(title);
      return true;
    } catch (error) {
      report(error as Error, name);
      return false;
    }
  }

  const nameError = badName?.name === textOf(draft.state.workflow.name) ? text[badName.why] : undefined;
  const movedTo = put.data?.name === opened ? undefined : put.data?.name;
  // Saving under a new name is done only once the editor has been opened under that.
  return { save, isSaving: put.isPending || movedTo !== undefined, movedTo, nameError };
}
