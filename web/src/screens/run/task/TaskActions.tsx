import { Button } from "@mantine/core";
import { CircleCheck, RotateCw, SkipForward } from "lucide-react";

import type { Schemas } from "@/api/client";
import { defineText } from "@/text";
import { announce, useConfirm } from "@/ui/confirm";

import { canRetry, useDecision, useRetry } from "../steering";

const useText = defineText({
  retry: ["Retry from here", "从此处重试"],
  succeed: ["Mark succeeded", "标记为成功"],
  skip: ["Skip", "跳过"],
  retryTitle: (task: string) => [`Retry from ${task}?`, `从 ${task} 开始重试？`],
  succeedTitle: (task: string) => [`Mark ${task} as succeeded?`, `将 ${task} 标记为成功？`],
  skipTitle: (task: string) => [`Skip ${task}?`, `跳过 ${task}？`],
  retryBody: [
    "It runs again with all tasks after it, and so does whatever else failed or was stopped.",
    "该任务及其所有下游任务将再次运行，其他失败或已停止的任务也会一并重试。",
  ],
  markBody: ["The task does not run, and what it held up goes on.", "该任务不会运行，被它阻塞的任务将继续。"],
  later: (task: string) => [`${task} will end so when its turn comes.`, `轮到 ${task} 时将按此结束。`],
});

const UNMARKABLE: Schemas["TaskState"][] = ["running", "succeeded", "skipped"];

export function TaskActions({ run, task: { name, state } }: { run: Schemas["Run"]; task: Schemas["Task"] }) {
  const [text, confirm, retry, decide] = [useText(), useConfirm(), useRetry(run.id), useDecision(run.id)];
  const askToRetry = () =>
    confirm({
      title: text.retryTitle(name),
      body: text.retryBody,
      action: text.retry,
      onConfirm: () => retry.mutate({ from: [name] }),
    });
  const askToMark = (decision: "succeed" | "skip") =>
    confirm({
      title: text[`${decision}Title`](name),
      body: text.markBody,
      action: text[decision],
      onConfirm: () =>
        decide.mutate(
          { task: name, decision },
          { onSuccess: () => state === "pending" && announce(text.later(name)) },
        ),
    });
  return (
    <>
      {canRetry(run) && (
        <Button size="xs" variant="default" leftSection={<RotateCw size={14} />} onClick={askToRetry}>
          {text.retry}
        </Button>
      )}
      {run.state !== "stopping" && !UNMARKABLE.includes(state) && (
        <>
          <Button
            size="xs"
            variant="default"
            leftSection={<CircleCheck size={14} />}
            onClick={() => askToMark("succeed")}
          >
            {text.succeed}
          </Button>
          <Button
            size="xs"
            variant="default"
            leftSection={<SkipForward size={14} />}
            onClick={() => askToMark("skip")}
          >
            {text.skip}
          </Button>
        </>
      )}
    </>
  );
}
