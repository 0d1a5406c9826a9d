import { LockKeyhole } from "lucide-react";

import { answer, api } from "@/api/client";
import { useMay } from "@/app/session";
import { defineText } from "@/text";
import { Time } from "@/ui/Time";

import { useRead, useScope } from "../kit/calls";
import { Catalog } from "../kit/Catalog";
import { readSource, SourceCell, SourceInput, writeSource } from "./source";

const useText = defineText({
  title: ["Secrets", "密钥"],
  about: [
    "A task uses one as ${secret.NAME}. Its value is never shown again, and is masked in logs.",
    "任务通过 ${secret.NAME} 引用。密钥的值不会再次显示，在日志中也会被遮盖。",
  ],
  add: ["New secret", "新建密钥"],
  none: ["No secrets yet", "还没有密钥"],
  value: ["Value", "值"],
  changed: ["Changed", "更新时间"],
});

export function Secrets() {
  const [text, { ws, here, named }] = [useText(), useScope()];
  const secrets = useRead(
    ["settings"],
    [ws, "secrets"],
    async () => (await answer(api.GET("/api/v1/workspaces/{ws}/secrets", here))).items,
  );
  return (
    <Catalog
      icon={LockKeyhole}
      text={text}
      query={secrets}
      name={({ name }) => name}
      columns={[
        [text.value, ({ source }) => <SourceCell outline={source} />],
        [text.changed, (secret) => <Time at={secret.updated_at} />],
      ]}
      mayChange={useMay("developer")}
      draft={(row) => ({ source: readSource(row?.source ?? "stored") })}
      fields={(form) => <SourceInput label={text.value} {...form.value("source")} />}
      save={({ name, source }) =>
        answer(
          api.PUT("/api/v1/workspaces/{ws}/secrets/{name}", { ...named(name), body: writeSource(source) }),
        )
      }
      remove={(name) => answer(api.DELETE("/api/v1/workspaces/{ws}/secrets/{name}", named(name)))}
    />
  );
}
