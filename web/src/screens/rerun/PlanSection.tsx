import { Alert, Box, Button } from "@mantine/core";
import { CircleAlert, ListOrdered, Play } from "lucide-react";

import { ApiError } from "@/api/client";
import { defineText } from "@/text";
import { Empty } from "@/ui/Empty";
import { Loaded } from "@/ui/Loaded";
import { Section } from "@/ui/Page";
import { Sentence } from "@/ui/Sentence";

import type { Request } from "./draft";
import { usePlan, useStart } from "./planning";
import { PlanView } from "./PlanView";

const useText = defineText({
  plan: ["Plan", "执行计划"],
  start: ["Start", "开始执行"],
  empty: ["Choose what to run, and for which dates", "请选择要运行的内容和日期"],
  emptyHint: [
    "The plan appears here. Nothing runs until you start it.",
    "执行计划会显示在这里，点击“开始执行”之前不会运行任何内容。",
  ],
  unanswered: [
    "No answer came, so it may have started. Press Start again: it will not run twice.",
    "未收到响应，可能已经开始执行。请再次点击“开始执行”，不会重复运行。",
  ],
  refused: ["This cannot be planned", "无法生成执行计划"],
});

export function PlanSection({ request }: { request: Request | undefined }) {
  const [text, { plan, isCurrent }, start] = [useText(), usePlan(request), useStart()];
  const button = (
    <Button
      size="xs"
      leftSection={<Play size={14} />}
      disabled={!isCurrent}
      loading={start.isPending || start.isSuccess}
      onClick={() => request && start.mutate(request)}
    >
      {text.start}
    </Button>
  );
  return (
    <Section title={text.plan} actions={request && button}>
      {start.error && (
        <Alert m="md" mb={0} color="red" icon={<CircleAlert size={18} />}>
          {start.error instanceof ApiError ? start.error.message : text.unanswered}
        </Alert>
      )}
      {!request ? (
        <Empty icon={ListOrdered} title={text.empty} hint={text.emptyHint} />
      ) : plan.error instanceof ApiError && plan.error.status < 500 ? (
        <Alert
          m="md"
          color="red"
          title={text.refused}
          icon={<CircleAlert size={18} />}
          style={{ whiteSpace: "pre-line" }}
        >
          <Sentence>{plan.error.message}</Sentence>
        </Alert>
      ) : (
        <Loaded query={plan}>
          {(plan) => (
            <Box opacity={isCurrent ? 1 : 0.5} aria-busy={!isCurrent}>
              <PlanView plan={plan} />
            </Box>
          )}
        </Loaded>
      )}
    </Section>
  );
}
