import { useMutation } from "@tanstack/react-query";

import { answer, api, type Schemas } from "@/api/client";
import { hasEnded } from "@/api/run";

export function canRetry(run: Schemas["Run"]): boolean {
  return hasEnded(run) && run.mode !== "marked" && run.mode !== "imported";
}

export function useControl(id: number) {
  return useMutation({
    mutationFn: (verb: "pause" | "resume" | "stop") =>
      answer(api.POST(`/api/v1/runs/{id}/${verb}`, { params: { path: { id } } })),
  });
}

export function useRetry(id: number) {
  return useMutation({
    mutationFn: (body: Schemas["RetryRequest"]) =>
      answer(api.POST("/api/v1/runs/{id}/retry", { params: { path: { id } }, body })),
  });
}

export function useDecision(id: number) {
  return useMutation({
    mutationFn: (body: Schemas["DecisionRequest"]) =>
      answer(api.POST("/api/v1/runs/{id}/decisions", { params: { path: { id } }, body })),
  });
}
