import { Group, Switch } from "@mantine/core";
import { Ban, CircleOff, CirclePause, Funnel, Hourglass, Radio, Zap } from "lucide-react";
import { useState } from "react";

import { answer, api, type Schemas } from "@/api/client";
import { paths } from "@/app/paths";
import { useMay } from "@/app/session";
import { defineText, useCommonText } from "@/text";
import { Empty } from "@/ui/Empty";
import { Page } from "@/ui/Page";
import { Sentence } from "@/ui/Sentence";

import { useAct, useRead, useScope } from "../kit/calls";
import { type Look, Mark, Remark, To } from "../kit/cells";
import { List } from "../kit/List";
import { Passed } from "./Passed";

const useText = defineText({
  title: ["Triggers", "触发器"],
  about: [
    "Workflows that events start. The lag is how many events wait to be read.",
    "由事件启动的工作流。积压是指尚未读取的事件数。",
  ],
  none: ["No triggers yet", "还没有触发器"],
  noneHint: ["Give a workflow an event trigger in its editor.", "可在工作流编辑器中设置事件触发。"],
  source: ["Source", "事件源"],
  lag: ["Lag", "积压"],
  active: ["Active", "进行中"],
  started: ["Started", "已启动"],
  filtered: ["Filtered", "已过滤"],
  unfit: ["Unfit", "异常"],
  passed: ["Events passed over", "被略过的事件"],
  switchOf: (workflow: string) => [`Trigger of ${workflow}`, `${workflow} 的触发器`],
  listening: ["Listening", "监听中"],
  connecting: ["Connecting", "连接中"],
  off: ["Off", "已关闭"],
  suspended: ["Suspended", "已挂起"],
  blocked: ["Blocked", "受阻"],
});

const LOOKS: Record<Schemas["TriggerState"], Look> = {
  listening: { color: "teal", icon: Radio },
  connecting: { color: "yellow", icon: Hourglass },
  off: { color: "gray", icon: CircleOff },
  suspended: { color: "orange", icon: CirclePause },
  blocked: { color: "red", icon: Ban },
};

export function Triggers() {
  const [text, common, { ws, here }, act, maySwitch] = [
    useText(),
    useCommonText(),
    useScope(),
    useAct(),
    useMay("operator"),
  ];
  const [opened, open] = useState<string>();
  const triggers = useRead(
    ["events", "runs"],
    [ws, "triggers"],
    async () => (await answer(api.GET("/api/v1/workspaces/{ws}/triggers", here))).items,
  );
  const turn = (workflow: string, enabled: boolean) =>
    act(() =>
      answer(api.PATCH("/api/v1/workspaces/{ws}/triggers", { ...here, body: { workflow, enabled } })),
    );
  return (
    <Page title={text.title} description={text.about}>
      <List
        query={triggers}
        name={({ workflow }) => workflow}
        columns={[
          [common.workflow, ({ workflow }) => <To path={paths.workflow(ws, workflow)}>{workflow}</To>],
          [text.source, ({ source }) => <Sentence>{source}</Sentence>],
          [
            common.state,
            ({ workflow, state, reason }) => (
              <>
                <Group gap="sm" wrap="nowrap">
                  {maySwitch && (
                    <Switch
                      aria-label={text.switchOf(workflow)}
                      checked={state !== "off" && state !== "suspended"}
                      onChange={(event) => turn(workflow, event.target.checked)}
                    />
                  )}
                  <Mark look={LOOKS[state]}>{text[state]}</Mark>
                </Group>
                <Remark>{reason}</Remark>
              </>
            ),
          ],
          [text.lag, ({ lag }) => lag ?? "–", "right"],
          [text.active, ({ active }) => active, "right"],
          [
            text.started,
            ({ workflow, started }) => (
              <To path={paths.runs(ws, { workflow, trigger: "event" })}>{started}</To>
            ),
            "right",
          ],
          [text.filtered, ({ filtered }) => filtered, "right"],
          [text.unfit, ({ unfit }) => unfit, "right"],
        ]}
        actions={({ workflow }) => [{ label: text.passed, icon: Funnel, onClick: () => open(workflow) }]}
        empty={<Empty icon={Zap} title={text.none} hint={text.noneHint} />}
      />
      {opened && <Passed workflow={opened} onClose={() => open(undefined)} />}
    </Page>
  );
}
