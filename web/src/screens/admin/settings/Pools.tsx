import { NumberInput } from "@mantine/core";
import { Layers } from "lucide-react";

import { answer, api } from "@/api/client";
import { useMay } from "@/app/session";
import { defineText } from "@/text";

import { useRead, useScope } from "../kit/calls";
import { Catalog } from "../kit/Catalog";
import { Load } from "../kit/Load";

const useText = defineText({
  title: ["Pools", "资源池"],
  about: [
    "A pool limits how many of the tasks that name it run at once.",
    "资源池限制使用它的任务的并发数。",
  ],
  add: ["New pool", "新建资源池"],
  none: ["No pools yet", "还没有资源池"],
  slots: ["Slots", "槽位"],
  slotsHint: [
    "Fewer slots end no running task. With 0, none starts.",
    "减少槽位不会中断运行中的任务；设为 0 则不再启动新任务。",
  ],
  inUse: ["Slots in use", "槽位占用"],
  waiting: ["Waiting", "等待中"],
});

export function Pools() {
  const [text, { ws, here, named }] = [useText(), useScope()];
  const pools = useRead(
    ["settings", "runs"],
    [ws, "pools"],
    async () => (await answer(api.GET("/api/v1/workspaces/{ws}/pools", here))).items,
  );
  return (
    <Catalog
      icon={Layers}
      text={text}
      query={pools}
      name={({ name }) => name}
      columns={[
        [text.inUse, (pool) => <Load {...pool} />],
        [text.waiting, ({ waiting }) => waiting, "right"],
      ]}
      mayChange={useMay("developer")}
      draft={(row) => ({ slots: row?.slots ?? 4 })}
      fields={(form) => (
        <NumberInput
          label={text.slots}
          description={text.slotsHint}
          required
          data-autofocus
          allowNegative={false}
          allowDecimal={false}
          {...form.value("slots")}
        />
      )}
      save={({ name, slots }) =>
        answer(
          api.PUT("/api/v1/workspaces/{ws}/pools/{name}", { ...named(name), body: { slots: Number(slots) } }),
        )
      }
      remove={(name) => answer(api.DELETE("/api/v1/workspaces/{ws}/pools/{name}", named(name)))}
    />
  );
}
