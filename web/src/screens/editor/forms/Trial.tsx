import { Alert, Paper, SimpleGrid, Stack, Text, Textarea, TextInput } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { CircleAlert, CircleCheck, CircleSlash } from "lucide-react";
import { useState } from "react";

import { answer, api, type Schemas } from "@/api/client";
import { useWorkspace } from "@/app/session";
import { defineText } from "@/text";
import { Sentence } from "@/ui/Sentence";

import { TYPING_PAUSE_MS } from "./fieldProps";
import { asObject, isObject, type JsonObject, textOf } from "./json";

const useText = defineText({
  title: ["Try it", "试算"],
  hint: ["These samples are not saved.", "示例值不会被保存。"],
  event: ["Sample event", "示例事件"],
  holds: ["True: the condition holds", "结果为 true：条件成立"],
  fails: ["False: the condition does not hold", "结果为 false：条件不成立"],
});

const WORDS = "true false null and or not empty eq ne lt gt le ge div mod".split(" ");

/** The names that a condition seems to read. Only the choice of inputs rests on this. */
function namesIn(condition: string): string[] {
  const lone = /^\$\{([^{}]+)\}$/.exec(condition.trim())?.[1];
  const words = condition.replace(/'[^']*'|"[^"]*"/g, "").match(/[\p{L}\d_.]+\(?/gu) ?? [];
  return lone
    ? [lone]
    : [...new Set(words.filter((word) => !/^\d|[.(]/.test(word) && !WORDS.includes(word)))];
}

/** Evaluates a condition of a task for sample values. */
export function Trial({
  condition,
  workflow,
  task,
}: {
  condition: string;
  workflow: JsonObject;
  task: string;
}) {
  const [text, { name: ws }] = [useText(), useWorkspace()];
  const [event, setEvent] = useState("");
  const [samples, setSamples] = useState(() => {
    const declared = {
      ...asObject(workflow.params),
      ...asObject(asObject(asObject(workflow.tasks)[task]).params),
    };
    return new Map(
      Object.entries(declared).map(([name, param]) => [
        name,
        textOf(isObject(param) ? param.default : param),
      ]),
    );
  });
  const request: Schemas["EvaluationRequest"] = {
    template: condition,
    condition: true,
    event: event || undefined,
    params: Object.fromEntries([...samples].filter(([, value]) => value)),
    timezone: textOf(workflow.timezone) || undefined,
  };
  const [asked] = useDebouncedValue(JSON.stringify(request), TYPING_PAUSE_MS);
  const { data, error } = useQuery({
    queryKey: ["settings", ws, "evaluation", asked],
    gcTime: 0,
    placeholderData: keepPreviousData,
    queryFn() {
      const body = JSON.parse(asked) as typeof request;
      return answer(api.POST("/api/v1/workspaces/{ws}/evaluate", { params: { path: { ws } }, body }));
    },
  });
  const [fault, holds, names] = [error?.message ?? data?.error, data?.result === "true", namesIn(condition)];
  const Icon = fault ? CircleAlert : holds ? CircleCheck : CircleSlash;

  return (
    <Paper p="sm" bg="var(--page)">
      <Stack gap="xs">
        <div>
          <Text fw={600}>{text.title}</Text>
          <Text size="xs" c="dimmed">
            {text.hint}
          </Text>
        </div>
        {names.length > 0 && (
          <SimpleGrid cols={2} spacing="xs">
            {names.map((name) => (
              <TextInput
                key={name}
                label={name}
                value={samples.get(name) ?? ""}
                onChange={({ target }) => setSamples(new Map(samples).set(name, target.value))}
              />
            ))}
          </SimpleGrid>
        )}
        <Textarea
          label={text.event}
          placeholder="Job.eventData"
          autosize
          maxRows={8}
          value={event}
          onChange={({ target }) => setEvent(target.value)}
        />
        {(data ?? error) && (
          <Alert
            role="status"
            p="xs"
            color={fault ? "red" : holds ? "teal" : "gray"}
            icon={<Icon size={16} />}
          >
            {fault ? <Sentence>{fault}</Sentence> : holds ? text.holds : text.fails}
          </Alert>
        )}
      </Stack>
    </Paper>
  );
}
