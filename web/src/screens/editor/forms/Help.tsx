import { ActionIcon, Tooltip } from "@mantine/core";
import { CircleHelp } from "lucide-react";

import { defineText } from "@/text";
import { Sentence } from "@/ui/Sentence";

const useText = defineText({ help: ["Help", "帮助"] });

export function Help({ name, text }: { name: string; text: string }) {
  return (
    <Tooltip label={<Sentence>{`\`${name}\`: ${text}`}</Sentence>} multiline maw={320} fz="xs">
      <ActionIcon variant="transparent" c="dimmed" size="xs" aria-label={useText().help}>
        <CircleHelp size={13} />
      </ActionIcon>
    </Tooltip>
  );
}
