import { Textarea, TextInput } from "@mantine/core";
import { SquareTerminal } from "lucide-react";

import { answer, api } from "@/api/client";
import { useMay } from "@/app/session";
import { defineText } from "@/text";

import { useRead, useScope } from "../kit/calls";
import { Catalog } from "../kit/Catalog";
import { Mono } from "../kit/cells";
import { Pairs, record } from "../kit/Pairs";

const useText = defineText({
  title: ["Environments", "环境"],
  about: [
    "Variables and set-up commands for the processes that a task starts.",
    "为任务启动的进程提供环境变量和初始化命令。",
  ],
  add: ["New environment", "新建环境"],
  none: ["No environments yet", "还没有环境"],
  description: ["Description", "描述"],
  variables: ["Variables", "环境变量"],
  variablesHint: ["A value may use parameters and ${secret.NAME}.", "值中可以使用参数和 ${secret.NAME}。"],
  setup: ["Set-up", "初始化脚本"],
  setupHint: ["Bash that runs before the task. Viewers can read it.", "在任务之前执行的 Bash，查看者可见。"],
});

export function Environments() {
  const [text, { ws, here, named }] = [useText(), useScope()];
  const environments = useRead(
    ["settings"],
    [ws, "environments"],
    async () => (await answer(api.GET("/api/v1/workspaces/{ws}/environments", here))).items,
  );
  return (
    <Catalog
      icon={SquareTerminal}
      text={text}
      query={environments}
      name={({ name }) => name}
      columns={[
        [text.description, ({ description }) => description || "–"],
        [
          text.variables,
          ({ variables = {} }) => (
            <Mono>
              {Object.entries(variables)
                .map((pair) => pair.join("="))
                .join("\n") || "–"}
            </Mono>
          ),
        ],
        [text.setup, ({ setup }) => <Mono>{setup || "–"}</Mono>],
      ]}
      mayChange={useMay("developer")}
      draft={(row) => ({
        description: row?.description ?? "",
        variables: Object.entries(row?.variables ?? {}),
        setup: row?.setup ?? "",
      })}
      fields={(form) => (
        <>
          <TextInput label={text.description} data-autofocus {...form.text("description")} />
          <Pairs label={text.variables} description={text.variablesHint} {...form.value("variables")} />
          <Textarea
            label={text.setup}
            description={text.setupHint}
            autosize
            minRows={4}
            maxRows={16}
            spellCheck={false}
            styles={{ input: { fontFamily: "var(--mantine-font-family-monospace)" } }}
            {...form.text("setup")}
          />
        </>
      )}
      save={({ name, variables, ...rest }) =>
        answer(
          api.PUT("/api/v1/workspaces/{ws}/environments/{name}", {
            ...named(name),
            body: { ...rest, variables: record(variables) },
          }),
        )
      }
      remove={(name) => answer(api.DELETE("/api/v1/workspaces/{ws}/environments/{name}", named(name)))}
    />
  );
}
