import { Funnel } from "lucide-react";

import { answer, api } from "@/api/client";
import { defineText } from "@/text";
import { Empty } from "@/ui/Empty";
import { Time } from "@/ui/Time";

import { useRead, useScope } from "../kit/calls";
import { Mono, Remark } from "../kit/cells";
import { Details } from "../kit/Details";
import { List } from "../kit/List";

const useText = defineText({
  title: (workflow: string) => [`Events that did not start ${workflow}`, `未启动 ${workflow} 的事件`],
  none: ["No event was passed over", "没有被略过的事件"],
  read: ["Read", "读取时间"],
  place: ["Partition / No.", "分区 / 序号"],
  why: ["Why", "原因"],
  data: ["Data", "内容"],
  filtered: ["The condition was false", "条件不成立"],
  bad_condition: ["The condition failed", "条件求值出错"],
  not_text: ["Not text", "不是文本"],
  too_large: ["Too large", "内容过大"],
  lost: ["Dropped by its stream", "已被数据流丢弃"],
  rerun: ["Dealt with by a rerun", "已由重跑处理"],
});

export function Passed({ workflow, onClose }: { workflow: string; onClose: () => void }) {
  const [text, { ws }] = [useText(), useScope()];
  const events = useRead(
    ["events"],
    [ws, "passed", workflow],
    async () =>
      (
        await answer(
          api.GET("/api/v1/workspaces/{ws}/triggers/{workflow}/passed", {
            params: { path: { ws, workflow } },
          }),
        )
      ).items,
  );
  return (
    <Details title={text.title(workflow)} onClose={onClose}>
      <List
        query={events}
        columns={[
          [text.read, ({ at }) => <Time at={at} />],
          [text.place, ({ partition, sequence }) => `${partition} / ${sequence}`],
          [
            text.why,
            ({ kind, reason }) => (
              <>
                {text[kind]}
                <Remark>{reason}</Remark>
              </>
            ),
          ],
          [text.data, ({ preview }) => <Mono>{preview}</Mono>],
        ]}
        empty={<Empty icon={Funnel} title={text.none} />}
      />
    </Details>
  );
}
