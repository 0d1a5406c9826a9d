import { Alert, Button, Group, Text } from "@mantine/core";
import type { ReactNode } from "react";

import type { Definition } from "@/api/definition";
import { defineText } from "@/text";

import { textOf } from "../forms/json";
import type { DraftState } from "./Draft";

const useText = defineText({
  restored: ["These are your unsaved changes from earlier.", "已恢复你之前未保存的修改。"],
  overtaken: (version: number) => [
    `Version ${version} has been saved while you were editing.`,
    `在你编辑期间，已有人保存了版本 ${version}。`,
  ],
  compare: ["Compare and merge", "比较并合并"],
  deleted: ["This workflow has been deleted.", "此工作流已被删除。"],
  tooLarge: [
    "This browser has no room to keep your changes. Save them before you leave.",
    "浏览器没有足够空间保留草稿，请在离开前保存。",
  ],
  copy: (name: string) => [
    `Under another name it is saved as a new workflow, and ${name} stays as it is.`,
    `改名后将另存为新的工作流，${name} 保持不变。`,
  ],
});

interface Props {
  name: string | undefined;
  state: DraftState;
  saved: Definition | null;
  onCompare: () => void;
}

/** The one thing that most needs saying about how the draft stands to what is saved. */
export function Notices({ name, state, saved, onCompare }: Props) {
  const text = useText();
  if (state.version > 0 && !saved) return <Notice color="orange" message={text.deleted} />;
  if (!state.isDirty) return null;
  if (name !== undefined && textOf(state.workflow.name) !== name) return <Notice message={text.copy(name)} />;
  if (saved && saved.version > state.version)
    return (
      <Notice color="orange" message={text.overtaken(saved.version)}>
        <Button size="compact-xs" variant="default" onClick={onCompare}>
          {text.compare}
        </Button>
      </Notice>
    );
  if (!state.isKept) return <Notice color="orange" message={text.tooLarge} />;
  return state.isRestored && <Notice message={text.restored} />;
}

function Notice({ color, message, children }: { color?: string; message: string; children?: ReactNode }) {
  return (
    <Alert color={color} py={6} flex="none">
      <Group gap="sm">
        <Text>{message}</Text>
        {children}
      </Group>
    </Alert>
  );
}
