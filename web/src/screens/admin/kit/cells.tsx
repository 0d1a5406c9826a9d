import { ActionIcon, Anchor, Badge, Code, CopyButton, Group, Text, Tooltip } from "@mantine/core";
import { Check, Copy, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "react-router";

import { defineText } from "@/text";
import { Sentence } from "@/ui/Sentence";

const useText = defineText({ copy: ["Copy", "复制"], copied: ["Copied", "已复制"] });

export function Tags({ names }: { names: string[] }) {
  if (!names.length) return "–";
  return (
    <Group gap={4}>
      {names.map((name) => (
        <Badge key={name} color="gray" fw={500} title={name}>
          {name}
        </Badge>
      ))}
    </Group>
  );
}

export interface Look {
  color: string;
  icon: LucideIcon;
}

export function Mark({ look: { color, icon: Icon }, children }: { look: Look; children: string }) {
  return (
    <Badge color={color} display="flex" miw="max-content" leftSection={<Icon size={13} />}>
      {children}
    </Badge>
  );
}

export function Mono({ children }: { children: ReactNode }) {
  return (
    <Text
      ff="monospace"
      size="xs"
      style={{ overflowWrap: "anywhere", whiteSpace: "pre-wrap", overflow: "auto" }}
      mah={160}
    >
      {children}
    </Text>
  );
}

export function Remark({ children }: { children: string | null | undefined }) {
  return (
    children && (
      <Text size="xs" c="dimmed" mt={2}>
        <Sentence>{children}</Sentence>
      </Text>
    )
  );
}

export function To({ path, children }: { path: string; children: ReactNode }) {
  return (
    <Anchor component={Link} to={path}>
      {children}
    </Anchor>
  );
}

export function Copyable({ value }: { value: string }) {
  const text = useText();
  return (
    <Group gap="xs" wrap="nowrap" align="flex-start">
      <Code block flex={1} style={{ whiteSpace: "pre-wrap", overflowWrap: "anywhere" }}>
        {value}
      </Code>
      {/* A browser has no clipboard for a page on plain HTTP. */}
      {isSecureContext && (
        <CopyButton value={value}>
          {({ copied, copy }) => (
            <Tooltip label={copied ? text.copied : text.copy}>
              <ActionIcon variant="subtle" color="gray" mt={5} aria-label={text.copy} onClick={copy}>
                {copied ? <Check size={16} /> : <Copy size={16} />}
              </ActionIcon>
            </Tooltip>
          )}
        </CopyButton>
      )}
    </Group>
  );
}
