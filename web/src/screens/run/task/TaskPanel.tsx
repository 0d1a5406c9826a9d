import { Group, Paper, Stack, Text, Title } from "@mantine/core";
import { Maximize2, Minimize2, X } from "lucide-react";
import { useState } from "react";

import type { Schemas } from "@/api/client";
import { useMay } from "@/app/session";
import { KIND_ICONS, useKindText } from "@/graph/kinds";
import { defineText, useCommonText } from "@/text";
import { StateBadge } from "@/ui/State";
import { Duration, Time } from "@/ui/Time";
import { Sentence } from "@/ui/Sentence";

import { IconButton } from "../IconButton";
import { Log } from "../log/Log";
import type { Outline } from "../outline";
import classes from "../Run.module.css";
import { RunLink } from "../RunLink";
import { Part, Values } from "../Values";
import { Approval } from "./Approval";
import { Attempts } from "./Attempts";
import { Children } from "./Children";
import { Predecessors } from "./Predecessors";
import { TaskActions } from "./TaskActions";

const useText = defineText({
  enlarge: ["Enlarge", "放大面板"],
  shrink: ["Shrink", "还原面板"],
  outputs: ["Outputs", "输出"],
  cause: (id: number) => [`Open run ${id}`, `打开运行 ${id}`],
  pending: ["Its turn has not come yet.", "还没有轮到此任务。"],
});

interface Props {
  run: Schemas["Run"];
  task: Schemas["Task"];
  outline: Outline;
  isLarge: boolean;
  onResize: () => void;
  onSelect: (task: string | undefined) => void;
}

export function TaskPanel({ run, task, outline, isLarge, onResize, onSelect }: Props) {
  const [text, common, kinds, maySteer] = [useText(), useCommonText(), useKindText(), useMay("operator")];
  const { kind = "dummy", after = [], description } = outline.get(task.name) ?? {};
  const Icon = KIND_ICONS[kind];
  // Unless an earlier attempt was chosen, each new one takes over.
  const [chosen, choose] = useState<number>();
  const latest = task.attempts.at(-1);
  const attempt = task.attempts.find(({ number }) => number === chosen) ?? latest;
  return (
    <Paper
      component="section"
      aria-label={`${common.task} ${task.name}`}
      className={classes.pane}
      flex={attempt || isLarge ? 1.25 : 0.8}
    >
      <Group gap="xs" px="md" py={8} mih={47} className={classes.ruled}>
        <Icon size={18} strokeWidth={1.75} />
        <Title order={2} style={{ overflowWrap: "anywhere" }}>
          {task.name}
        </Title>
        <StateBadge state={task.state} />
        <Text c="dimmed" flex={1}>
          {kinds[kind]}
          {task.started_at && (
            <>
              {" · "}
              <Time at={task.started_at} />
              {" · "}
              <Duration from={task.started_at} to={task.ended_at} />
            </>
          )}
        </Text>
        {maySteer && <TaskActions run={run} task={task} />}
        <Group gap={2}>
          <IconButton
            icon={isLarge ? Minimize2 : Maximize2}
            label={isLarge ? text.shrink : text.enlarge}
            onClick={onResize}
          />
          <IconButton icon={X} label={common.close} onClick={() => onSelect(undefined)} />
        </Group>
      </Group>
      <div className={classes.halves}>
        <Stack p="md" pt="sm" className={classes.details}>
          {description && <Text c="dimmed">{description}</Text>}
          {task.state === "pending" && <Text>{text.pending}</Text>}
          {task.reason && task.reason !== latest?.reason && (
            <Text className={classes.reason}>
              <Sentence>{task.reason}</Sentence>
            </Text>
          )}
          {task.cause && task.runs?.length !== 1 && (
            <RunLink id={task.cause}>{text.cause(task.cause)}</RunLink>
          )}
          {maySteer && task.waits_for === "approval" && <Approval run={run.id} task={task.name} />}
          <Children run={run} task={task} isLoop={kind === "foreach"} />
          {attempt && (
            <Attempts
              attempts={task.attempts}
              shown={attempt.number}
              onShow={(number) => choose(number === latest?.number ? undefined : number)}
            />
          )}
          {Object.keys(task.outputs).length > 0 && (
            <Part title={text.outputs}>
              <Values values={task.outputs} />
            </Part>
          )}
          <Predecessors links={after} tasks={run.tasks ?? []} onSelect={onSelect} />
        </Stack>
        {attempt && <Log key={attempt.number} run={run.id} task={task.name} attempt={attempt} />}
      </div>
    </Paper>
  );
}
