import { Textarea } from "@mantine/core";
import { Braces } from "lucide-react";

import { answer, api } from "@/api/client";
import { useMay, useWorkspace } from "@/app/session";
import { defineText } from "@/text";

import { known, useScope } from "../kit/calls";
import { Catalog } from "../kit/Catalog";
import { Mono } from "../kit/cells";

const useText = defineText({
  title: ["Variables", "变量"],
  about: [
    "Every workflow here can use these as ${name}. Viewers can read them, so keep passwords in secrets.",
    "本空间的所有工作流都可以通过 ${name} 引用。查看者也能看到变量值，密码请存为密钥。",
  ],
  add: ["New variable", "新建变量"],
  none: ["No variables yet", "还没有变量"],
  value: ["Value", "值"],
});

export function Variables() {
  const [text, { here }, { variables }] = [useText(), useScope(), useWorkspace()];
  const set = (name: string, value: string | null) =>
    answer(api.PATCH("/api/v1/workspaces/{ws}", { ...here, body: { variables: { [name]: value } } }));
  return (
    <Catalog
      icon={Braces}
      text={text}
      query={known(Object.entries(variables))}
      name={([name]) => name}
      columns={[[text.value, ([, value]) => <Mono>{value}</Mono>]]}
      mayChange={useMay("developer")}
      draft={(row) => ({ value: row?.[1] ?? "" })}
      fields={(form) => (
        <Textarea label={text.value} autosize maxRows={12} data-autofocus {...form.text("value")} />
      )}
      save={({ name, value }) => set(name, value)}
      remove={(name) => set(name, null)}
    />
  );
}
