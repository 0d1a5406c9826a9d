import { acceptCompletion, autocompletion } from "@codemirror/autocomplete";
import { foldGutter } from "@codemirror/language";
import { lintGutter } from "@codemirror/lint";
import { keymap } from "@codemirror/view";
import { useEffect, useMemo, useRef } from "react";

import { useSession, useWorkspace } from "@/app/session";

import { asObject, type JsonObject } from "../forms/json";
import { useShapes } from "../forms/shape";
import { complete } from "./completion";

const BASICS = [lintGutter(), foldGutter(), keymap.of([{ key: "Tab", run: acceptCompletion }])];

/** What the editor gains for a workflow: folding, marks for mistakes, and completion. */
export function useAssistance(workflow: JsonObject) {
  const [root, workspace, { workspaces }] = [useShapes().data?.workflow, useWorkspace(), useSession()];
  // Read when asked, since new extensions would close the list of suggestions.
  const scope = useRef({ workspace, workspaces, workflow });
  useEffect(() => {
    scope.current = { workspace, workspaces, workflow };
  });
  return useMemo(() => {
    if (!root) return BASICS;
    const suggest = autocompletion({
      icons: false,
      override: [
        (context) => {
          const taskNames = Object.keys(asObject(scope.current.workflow.tasks));
          return complete(context, root, { ...scope.current, taskNames, siblings: {} });
        },
      ],
    });
    return [BASICS, suggest];
  }, [root]);
}
