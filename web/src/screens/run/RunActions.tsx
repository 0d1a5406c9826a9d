import { Button, Menu } from "@mantine/core";
import { ChevronDown, Pause, Play, RotateCw, Square } from "lucide-react";

import type { Schemas } from "@/api/client";
import { hasEnded } from "@/api/run";
import { defineText } from "@/text";
import { useConfirm } from "@/ui/confirm";

import { canRetry, useControl, useRetry } from "./steering";

const useText = defineText({
  pause: ["Pause", "暂停"],
  resume: ["Resume", "恢复"],
  stop: ["Stop", "停止"],
  stopTitle: (id: number) => [`Stop run ${id}?`, `停止运行 ${id}？`],
  stopBody: [
    "Its running tasks and sub-workflows are ended. A retry goes on from there.",
    "运行中的任务和子工作流将被终止，之后可以重试以继续。",
  ],
  retry: ["Retry", "重试"],
  more: ["More ways to run it again", "更多再次运行的方式"],
  latest: ["Retry on the latest version", "按最新版本重试"],
  all: ["Redo all tasks", "重做全部任务"],
  allLatest: ["Redo all on the latest version", "按最新版本重做全部任务"],
  allTitle: ["Redo all tasks?", "重做全部任务？"],
  allBody: [
    "Those that succeeded run again too, for the same planned time.",
    "已成功的任务也会再次运行，计划时间不变。",
  ],
});

export function RunActions({ run }: { run: Schemas["Run"] }) {
  if (!hasEnded(run)) return <Controls run={run} />;
  return canRetry(run) && <Retries run={run} />;
}

function Controls({ run: { id, state } }: { run: Schemas["Run"] }) {
  const [text, confirm, control] = [useText(), useConfirm(), useControl(id)];
  const askToStop = () =>
    confirm({
      title: text.stopTitle(id),
      body: text.stopBody,
      action: text.stop,
      destroys: true,
      onConfirm: () => control.mutate("stop"),
    });
  return (
    <>
      {state === "running" && (
        <Button variant="default" leftSection={<Pause size={15} />} onClick={() => control.mutate("pause")}>
          {text.pause}
        </Button>
      )}
      {(state === "pausing" || state === "paused") && (
        <Button leftSection={<Play size={15} />} onClick={() => control.mutate("resume")}>
          {text.resume}
        </Button>
      )}
      <Button
        variant="default"
        leftSection={<Square size={14} />}
        disabled={state === "stopping"}
        onClick={askToStop}
      >
        {text.stop}
      </Button>
    </>
  );
}

function Retries({ run }: { run: Schemas["Run"] }) {
  const [text, confirm, retry] = [useText(), useConfirm(), useRetry(run.id)];
  const hasSucceeded = run.state === "succeeded";
  const variant = hasSucceeded ? "default" : "filled";
  const redoAll = (latest: boolean) =>
    confirm({
      title: text.allTitle,
      body: text.allBody,
      action: latest ? text.allLatest : text.all,
      onConfirm: () => retry.mutate({ all: true, latest }),
    });
  return (
    <Button.Group>
      <Button
        variant={variant}
        leftSection={<RotateCw size={15} />}
        loading={retry.isPending}
        onClick={() => (hasSucceeded ? redoAll(false) : retry.mutate({}))}
      >
        {hasSucceeded ? text.all : text.retry}
      </Button>
      <Menu position="bottom-end">
        <Menu.Target>
          <Button variant={variant} px={8} ml={hasSucceeded ? 0 : 1} aria-label={text.more}>
            <ChevronDown size={16} />
          </Button>
        </Menu.Target>
        <Menu.Dropdown>
          {!hasSucceeded && (
            <>
              <Menu.Item onClick={() => retry.mutate({ latest: true })}>{text.latest}</Menu.Item>
              <Menu.Item onClick={() => redoAll(false)}>{text.all}</Menu.Item>
            </>
          )}
          <Menu.Item onClick={() => redoAll(true)}>{text.allLatest}</Menu.Item>
        </Menu.Dropdown>
      </Menu>
    </Button.Group>
  );
}
