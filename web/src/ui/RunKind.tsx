import { Badge } from "@mantine/core";

import type { Schemas } from "@/api/client";
import { defineText } from "@/text";

export const useTriggerText = defineText({
  schedule: ["Schedule", "定时调度"],
  manual: ["Manual", "手动"],
  event: ["Event", "事件"],
  parent: ["Parent run", "父运行"],
  rerun: ["Rerun", "重跑"],
  alert: ["Alert", "告警"],
});

const useModeText = defineText({
  partial: ["Partial", "部分任务"],
  test: ["Test", "测试"],
  dry: ["Dry run", "空跑"],
  marked: ["Marked", "已标记"],
  imported: ["Imported", "已导入"],
});

export function ModeBadge({ mode }: { mode: Schemas["Mode"] }) {
  const text = useModeText();
  if (mode === "normal") return null;
  return (
    <Badge variant="default" size="sm" miw="max-content">
      {text[mode]}
    </Badge>
  );
}
