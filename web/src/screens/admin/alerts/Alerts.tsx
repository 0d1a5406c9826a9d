import { Select } from "@mantine/core";
import { Bell, CircleCheck, CircleX, Hourglass } from "lucide-react";

import { answer, api, type Schemas } from "@/api/client";
import { paths } from "@/app/paths";
import { defineText, useCommonText } from "@/text";
import { Empty } from "@/ui/Empty";
import { Page } from "@/ui/Page";
import { Time } from "@/ui/Time";
import { Sentence } from "@/ui/Sentence";

import { usePages, useScope } from "../kit/calls";
import { type Look, Mark, Remark, To } from "../kit/cells";
import { useFilter } from "../kit/filters";
import { options } from "../kit/form";
import { List } from "../kit/List";
import { useChannels } from "./Channels";

const useText = defineText({
  title: ["Alerts", "告警记录"],
  about: ["What was raised, and whether it arrived. Newest first.", "产生过哪些告警、是否送达，最新的在前。"],
  none: ["No alerts", "没有告警"],
  raised: ["Raised", "产生时间"],
  alert: ["Alert", "告警"],
  channel: ["Channel", "渠道"],
  delivery: ["Delivery", "发送状态"],
  tries: ["Tries", "发送次数"],
  waiting: ["Waiting", "等待发送"],
  sent: ["Sent", "已发送"],
  given_up: ["Given up", "已放弃"],
});

const STATES = ["waiting", "sent", "given_up"] as const;
const LOOKS: Record<Schemas["AlertState"], Look> = {
  waiting: { color: "yellow", icon: Hourglass },
  sent: { color: "teal", icon: CircleCheck },
  given_up: { color: "red", icon: CircleX },
};

export function Alerts() {
  const [text, common, { ws }, channels] = [useText(), useCommonText(), useScope(), useChannels()];
  const [[channel, setChannel], [chosenState, setState]] = [useFilter("channel"), useFilter("state")];
  const state = STATES.find((state) => state === chosenState);
  const alerts = usePages("alerts", [ws, "history", channel, state], (page) =>
    answer(
      api.GET("/api/v1/workspaces/{ws}/alerts", {
        params: { path: { ws }, query: { ...page, channel, state } },
      }),
    ),
  );
  return (
    <Page title={text.title} description={text.about}>
      <List
        query={alerts}
        filters={
          <>
            <Select
              aria-label={text.channel}
              placeholder={text.channel}
              clearable
              data={channels.data?.map(({ name }) => name)}
              value={channel ?? null}
              onChange={setChannel}
            />
            <Select
              aria-label={text.delivery}
              placeholder={text.delivery}
              clearable
              data={options(STATES, text)}
              value={state ?? null}
              onChange={setState}
            />
          </>
        }
        columns={[
          [text.raised, (alert) => <Time at={alert.raised_at} />],
          [
            text.alert,
            ({ title, reason }) => (
              <>
                <Sentence>{title}</Sentence>
                <Remark>{reason}</Remark>
              </>
            ),
          ],
          [
            common.run,
            ({ run, task }) => (run ? <To path={paths.run(ws, run, task ?? undefined)}>#{run}</To> : "–"),
          ],
          [text.channel, (alert) => alert.channel],
          [
            text.delivery,
            ({ state, error }) => (
              <>
                <Mark look={LOOKS[state]}>{text[state]}</Mark>
                <Remark>{error}</Remark>
              </>
            ),
          ],
          [text.tries, ({ tries }) => tries, "right"],
        ]}
        empty={<Empty icon={Bell} title={text.none} />}
      />
    </Page>
  );
}
