import { useDebouncedValue } from "@mantine/hooks";
import { useQuery } from "@tanstack/react-query";
import { useEffect, useEffectEvent, useMemo, useState } from "react";

import { answer, api, asText } from "@/api/client";
import { useWorkspace } from "@/app/session";

import { TYPING_PAUSE_MS } from "../forms/fieldProps";
import type { JsonObject } from "../forms/json";
import { writeYaml } from "./write";

interface Typed {
  text: string;
  /** The server's reading of it, as JSON, once that has been passed on. */
  reading?: string;
}

/**
 * Keeps a text in step with a workflow. What was typed stays, with its comments and layout, until the workflow is
 * changed from elsewhere, and even then while it has the focus or has not been read.
 */
export function useYamlText(
  workflow: JsonObject,
  hasFocus: boolean,
  onChange: (workflow: JsonObject) => void,
) {
  const { name: ws } = useWorkspace();
  const [typed, setTyped] = useState<Typed>();
  const json = useMemo(() => JSON.stringify(workflow), [workflow]);
  const [seen, setSeen] = useState(json);
  if (json !== seen && !hasFocus) {
    setSeen(json);
    if (typed?.reading !== undefined && typed.reading !== json) setTyped(undefined);
  }
  const text = useMemo(() => typed?.text ?? writeYaml(workflow), [typed, workflow]);

  const [asked] = useDebouncedValue(text, TYPING_PAUSE_MS);
  const query = useQuery({
    queryKey: ["settings", ws, "yaml", asked],
    gcTime: 0,
    queryFn: ({ signal }) =>
      answer(
        api.POST("/api/v1/workspaces/{ws}/check", {
          params: { path: { ws } },
          body: asked,
          signal,
          ...asText,
        }),
      ),
  });
  const check = asked === text ? query.data : undefined;
  const isUnread = typed !== undefined && typed.reading === undefined;

  const passOn = useEffectEvent((read: JsonObject) => {
    const reading = JSON.stringify(read);
    setTyped((now) => (now?.text === text ? { text, reading } : now));
    if (reading !== json) onChange(read);
  });
  useEffect(() => {
    if (isUnread && check?.workflow) passOn(check.workflow as JsonObject);
  }, [isUnread, check]);

  return {
    text,
    /** Of exactly this text. */
    check,
    failure: query.error,
    isUnread,
    type: (text: string) => setTyped({ text }),
    discard: () => setTyped(undefined),
    retry: () => void query.refetch(),
  };
}
