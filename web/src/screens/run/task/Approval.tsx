import { Button, Group, TextInput } from "@mantine/core";
import { Check, X } from "lucide-react";
import { useState } from "react";

import { defineText } from "@/text";

import { useDecision } from "../steering";

const useText = defineText({
  comment: ["Comment (optional)", "审批意见（可选）"],
  approve: ["Approve", "批准"],
  reject: ["Reject", "驳回"],
});

export function Approval({ run, task }: { run: number; task: string }) {
  const [text, decide, [comment, setComment]] = [useText(), useDecision(run), useState("")];
  return (
    <Group gap="xs" align="flex-end" maw={640}>
      <TextInput
        flex="1 1 240px"
        label={text.comment}
        value={comment}
        onChange={({ target }) => setComment(target.value)}
      />
      <Button
        leftSection={<Check size={15} />}
        disabled={decide.isPending}
        onClick={() => decide.mutate({ task, decision: "approve", comment })}
      >
        {text.approve}
      </Button>
      <Button
        variant="default"
        leftSection={<X size={15} />}
        disabled={decide.isPending}
        onClick={() => decide.mutate({ task, decision: "reject", comment })}
      >
        {text.reject}
      </Button>
    </Group>
  );
}
