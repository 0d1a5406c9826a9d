import { useDebouncedValue } from "@mantine/hooks";
import { keepPreviousData, skipToken, useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { useNavigate } from "react-router";

import { answer, api } from "@/api/client";
import { paths } from "@/app/paths";
import { useWorkspace } from "@/app/session";

import type { Request } from "./draft";

const TYPING_MS = 250;

/** Without a key, it only plans. */
function post(ws: string, { kind, body }: Request, { key, signal }: { key?: string; signal?: AbortSignal }) {
  const call = { params: { path: { ws }, header: { "Idempotency-Key": key } }, signal };
  const dry_run = key === undefined;
  return answer(
    kind === "rerun"
      ? api.POST("/api/v1/workspaces/{ws}/reruns", { ...call, body: { ...body, dry_run } })
      : api.POST("/api/v1/workspaces/{ws}/backfills", { ...call, body: { ...body, dry_run } }),
  );
}

/** The plan follows the form. Until it has caught up, the one before stays on screen and `isCurrent` is false. */
export function usePlan(request: Request | undefined) {
  const { name: ws } = useWorkspace();
  const asked = request && JSON.stringify(request);
  const [settled] = useDebouncedValue(asked, TYPING_MS);
  const plan = useQuery({
    queryKey: ["workflows", null, "plan", ws, settled],
    queryFn: settled ? ({ signal }) => post(ws, JSON.parse(settled) as Request, { signal }) : skipToken,
    placeholderData: keepPreviousData,
    structuralSharing: false,
    gcTime: 0,
  });
  return { plan, isCurrent: asked === settled && plan.isSuccess && !plan.isPlaceholderData };
}

/** A request keeps its key while the form is open, so a second press, or one after a lost answer, starts nothing more. */
export function useStart() {
  const [{ name: ws }, navigate] = [useWorkspace(), useNavigate()];
  const [keys] = useState(() => new Map<string, string>());
  return useMutation({
    mutationFn(request: Request) {
      const asked = JSON.stringify(request);
      // A page that is not on HTTPS has no `randomUUID`.
      const key = keys.get(asked) ?? crypto.getRandomValues(new Uint32Array(4)).join("-");
      keys.set(asked, key);
      return post(ws, request, { key });
    },
    meta: { inline: true },
    onSuccess({ run }) {
      if (run) void navigate(paths.rerun(ws, run));
    },
  });
}
