import { Button, Tooltip } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { Pause, Play, RotateCcw, Square, Wrench } from "lucide-react";

import { answer, api, type Schemas } from "@/api/client";
import { defineText } from "@/text";
import { useConfirm } from "@/ui/confirm";

const useText = defineText({
  pause: ["Pause", "暂停"],
  resume: ["Resume", "继续"],
  stop: ["Stop", "停止"],
  stopTitle: ["Stop all of its runs?", "停止其中所有运行？"],
  stopBody: [
    "Running tasks are ended. A retry goes on from where they stopped.",
    "正在运行的任务将被终止，之后可通过重试从停止处继续。",
  ],
  retry: ["Retry what failed", "重试失败部分"],
  retryStopped: ["Retry what is left", "重试未完成部分"],
  retryHint: [
    "On the same versions. No task that succeeded is repeated.",
    "沿用原版本，已成功的任务不会重复运行。",
  ],
  latest: ["Retry on the latest versions", "用最新版本重试"],
  latestHint: ["For when you have mended a workflow since.", "适用于已修复工作流的情况。"],
});

export function Steering({ run: { id, state } }: { run: Schemas["Run"] }) {
  const [text, confirm, params] = [useText(), useConfirm(), { path: { id } }];
  const { mutate: steer, isPending } = useMutation({
    mutationFn: (action: "pause" | "resume" | "stop" | "retry" | "latest") =>
      answer(
        action === "retry" || action === "latest"
          ? api.POST("/api/v1/runs/{id}/retry", { params, body: { latest: action === "latest" } })
          : api.POST(`/api/v1/runs/{id}/${action}`, { params }),
      ),
  });
  if (state === "succeeded" || state === "stopping") return null;
  if (state === "failed" || state === "stopped")
    return (
      <>
        <Tooltip label={text.latestHint}>
          <Button
            variant="default"
            leftSection={<Wrench size={15} />}
            disabled={isPending}
            onClick={() => steer("latest")}
          >
            {text.latest}
          </Button>
        </Tooltip>
        <Tooltip label={text.retryHint}>
          <Button leftSection={<RotateCcw size={15} />} disabled={isPending} onClick={() => steer("retry")}>
            {state === "failed" ? text.retry : text.retryStopped}
          </Button>
        </Tooltip>
      </>
    );
  const [toggle, Icon] =
    state === "paused" || state === "pausing" ? (["resume", Play] as const) : (["pause", Pause] as const);
  const stop = () =>
    confirm({
      title: text.stopTitle,
      body: text.stopBody,
      action: text.stop,
      destroys: true,
      onConfirm: () => steer("stop"),
    });
  return (
    <>
      <Button
        variant="default"
        leftSection={<Icon size={15} />}
        disabled={isPending}
        onClick={() => steer(toggle)}
      >
        {text[toggle]}
      </Button>
      <Button
        variant="light"
        color="red"
        leftSection={<Square size={14} />}
        disabled={isPending}
        onClick={stop}
      >
        {text.stop}
      </Button>
    </>
  );
}
