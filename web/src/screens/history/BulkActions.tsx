import { Alert, Anchor, Button, Group, List, Text } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { CircleAlert, Pause, Play, RotateCcw, Square } from "lucide-react";
import { Link } from "react-router";

import { defineText, useCommonText } from "@/text";
import { announce, useConfirm } from "@/ui/confirm";

import { control, type Outcome, STATES_FOR, type Verb } from "./bulk";
import { pathOf, type Run } from "./runs";

const runs = (count: number) => (count === 1 ? "1 run" : `${count} runs`);

const useText = defineText({
  pause: ["Pause", "暂停"],
  resume: ["Resume", "恢复"],
  stop: ["Stop", "停止"],
  retry: ["Retry", "重试"],
  hint: ["Select runs to act on them together", "勾选运行后可批量操作"],
  selected: (count: number) => [`${count} selected`, `已选 ${count} 个`],
  clear: ["Clear selection", "取消选择"],
  question: (verb: string, count: number) => [`${verb} ${runs(count)}?`, `${verb} ${count} 个运行？`],
  stopping: [
    "Their running tasks are ended, in sub-workflows too.",
    "正在运行的任务将被终止，包括子工作流中的任务。",
  ],
  retrying: [
    "What failed or was stopped runs again, and what comes after it.",
    "失败或已停止的任务及其下游将重新运行。",
  ],
  done: (verb: string, count: number) => [`${verb}: done for ${runs(count)}`, `已${verb} ${count} 个运行`],
  refused: (verb: string, count: number, total: number) => [
    `${verb}: failed for ${count} of ${runs(total)}`,
    `${total} 个运行中有 ${count} 个${verb}失败`,
  ],
});
const ICONS = { pause: Pause, resume: Play, stop: Square, retry: RotateCcw };
const VERBS = ["pause", "resume", "stop", "retry"] as const;

/** Each button takes those of the selected runs that are in a state for it. */
export function BulkActions({ selected, deselect }: { selected: Run[]; deselect: (runs: Run[]) => void }) {
  const [text, confirm] = [useText(), useConfirm()];
  const action = useMutation({
    mutationFn: ({ verb, runs }: { verb: Verb; runs: Run[] }) => control(verb, runs),
    onSuccess({ done, refused }, { verb }) {
      deselect(done);
      if (refused.length === 0) announce(text.done(text[verb], done.length));
    },
  });
  const ask = (verb: Verb, runs: Run[]) => {
    const onConfirm = () => action.mutate({ verb, runs });
    if (verb === "pause" || verb === "resume") return onConfirm();
    confirm({
      title: text.question(text[verb], runs.length),
      body: <Text>{verb === "stop" ? text.stopping : text.retrying}</Text>,
      action: text[verb],
      destroys: verb === "stop",
      onConfirm,
    });
  };
  return (
    <>
      <Group gap="xs" px="md" py="xs" style={{ borderBottom: "1px solid var(--line)" }}>
        <Text role="status" c={selected.length ? undefined : "dimmed"}>
          {selected.length ? text.selected(selected.length) : text.hint}
        </Text>
        {selected.length > 0 && (
          <Button variant="subtle" size="xs" onClick={() => deselect(selected)}>
            {text.clear}
          </Button>
        )}
        <Group gap="xs" ml="auto">
          {VERBS.map((verb) => {
            const [Icon, runs] = [
              ICONS[verb],
              selected.filter((run) => STATES_FOR[verb].includes(run.state)),
            ];
            return (
              <Button
                key={verb}
                variant="default"
                size="xs"
                leftSection={<Icon size={14} />}
                disabled={runs.length === 0 || action.isPending}
                loading={action.isPending && action.variables.verb === verb}
                onClick={() => ask(verb, runs)}
              >
                {runs.length ? `${text[verb]} ${runs.length}` : text[verb]}
              </Button>
            );
          })}
        </Group>
      </Group>
      {action.isSuccess && <Refusals verb={action.variables.verb} {...action.data} onClose={action.reset} />}
    </>
  );
}

function Refusals({ verb, done, refused, onClose }: Outcome & { verb: Verb; onClose: () => void }) {
  const [text, common] = [useText(), useCommonText()];
  if (refused.length === 0) return null;
  return (
    <Alert
      color="red"
      radius={0}
      icon={<CircleAlert />}
      title={text.refused(text[verb], refused.length, refused.length + done.length)}
      withCloseButton
      closeButtonLabel={common.close}
      onClose={onClose}
    >
      <List size="sm" listStyleType="none" p={0}>
        {refused.map(({ run, reason }) => (
          <List.Item key={run.id}>
            <Anchor component={Link} to={pathOf(run)}>
              {run.workflow} #{run.id}
            </Anchor>
            : {reason}
          </List.Item>
        ))}
      </List>
    </Alert>
  );
}
