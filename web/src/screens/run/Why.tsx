import { Anchor, Group, Paper, Text } from "@mantine/core";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { ChevronRight } from "lucide-react";
import { Fragment } from "react";

import { answer, api, type Schemas } from "@/api/client";
import { defineText } from "@/text";
import { LOOKS, StateIcon, useStateText } from "@/ui/State";
import { Sentence } from "@/ui/Sentence";

import { useChoice } from "./choice";
import { RunLink } from "./RunLink";

const useText = defineText({
  why: ["Why", "原因"],
  steps: ["Steps to the cause", "原因链"],
  show: (task: string) => [`Show ${task}`, `查看 ${task}`],
});

export function Why({ run }: { run: Schemas["Run"] }) {
  const [, onSelect] = useChoice("task");
  const [text, states, { id, state }] = [useText(), useStateText(), run];
  const { data: why, error } = useQuery({
    queryKey: ["runs", run.workspace, "why", id, state],
    queryFn: () => answer(api.GET("/api/v1/runs/{id}/why", { params: { path: { id } } })),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const [own, ...causes] = why?.steps ?? [];
  const task = own?.task;
  const shown = own?.state ?? state;
  return (
    <Paper
      component="section"
      aria-label={text.why}
      px="sm"
      py={8}
      bd={0}
      bg={`color-mix(in srgb, var(--mantine-color-${LOOKS[shown].color}-filled) 11%, transparent)`}
    >
      <Group gap="xs" wrap="nowrap">
        <StateIcon state={shown} size={18} />
        <Text flex={1} mah={84} style={{ overflow: "auto", overflowWrap: "anywhere" }}>
          <Sentence>
            {why?.sentence.replace(/([.?!。？！])\.$/, "$1") ?? error?.message ?? states[state]}
          </Sentence>
        </Text>
        <Group component="nav" aria-label={text.steps} gap={4} maw="40%" fw={500} justify="flex-end">
          {task && (
            <Anchor component="button" onClick={() => onSelect(task)}>
              {text.show(task)}
            </Anchor>
          )}
          {causes.map((step, index) => (
            <Fragment key={step.run}>
              {(task || index > 0) && <ChevronRight size={14} />}
              <RunLink id={step.run} task={step.task}>
                {`${step.workflow} #${step.run}${step.task ? ` · ${step.task}` : ""}`}
              </RunLink>
            </Fragment>
          ))}
        </Group>
      </Group>
    </Paper>
  );
}
