import { Group, ScrollArea, Text, UnstyledButton } from "@mantine/core";
import { CircleAlert, TriangleAlert } from "lucide-react";

import { defineText } from "@/text";
import { Sentence } from "@/ui/Sentence";

import type { Remark } from "./remarks";

const useText = defineText({
  line: (number: number) => [`Line ${number}`, `第 ${number} 行`],
  error: ["Error", "错误"],
  warning: ["Warning", "警告"],
});

export function RemarkList({ remarks, onPick }: { remarks: Remark[]; onPick: (remark: Remark) => void }) {
  const text = useText();
  return (
    <ScrollArea.Autosize mah={120} style={{ flex: "none" }}>
      {remarks.map((remark, index) => {
        const [Icon, color] = remark.severity === "error" ? [CircleAlert, "red"] : [TriangleAlert, "orange"];
        return (
          <UnstyledButton key={index} display="block" py={2} onClick={() => onPick(remark)}>
            <Group component="span" gap={6} wrap="nowrap" align="start">
              <Icon
                size={16}
                role="img"
                aria-label={text[remark.severity]}
                color={`var(--mantine-color-${color}-text)`}
                style={{ flex: "none" }}
              />
              <Text span size="xs" c="dimmed" style={{ flex: "none" }}>
                {text.line(remark.line)}
              </Text>
              <Text span size="xs">
                <Sentence>{remark.message}</Sentence>
              </Text>
            </Group>
          </UnstyledButton>
        );
      })}
    </ScrollArea.Autosize>
  );
}
