import { Menu } from "@mantine/core";
import { Copy, Funnel, Trash2 } from "lucide-react";

import type { Point } from "@/graph/layout";
import { defineText, useCommonText } from "@/text";

import type { Link } from "../model/graph";
import type { Editing } from "../useEditing";

const useText = defineText({
  condition: ["Set condition", "设置条件"],
  duplicate: ["Duplicate", "复制"],
});

export interface Clicked {
  at: Point;
  /** An edge, or the name of a task. */
  on: Link | string;
}

export function ContextMenu({
  at,
  on,
  editing,
  onClose,
}: Clicked & { editing: Editing; onClose: () => void }) {
  const [text, common] = [useText(), useCommonText()];
  const isTask = typeof on === "string";
  return (
    <Menu
      opened
      onClose={onClose}
      position="bottom-start"
      offset={2}
      width={170}
      shadow="md"
      returnFocus={false}
    >
      <Menu.Target>
        <div style={{ position: "fixed", left: at.x, top: at.y }} />
      </Menu.Target>
      <Menu.Dropdown>
        {isTask ? (
          <Menu.Item leftSection={<Copy size={14} />} onClick={() => editing.duplicate(on)}>
            {text.duplicate}
          </Menu.Item>
        ) : (
          <Menu.Item leftSection={<Funnel size={14} />} onClick={() => editing.setOpenLink(on)}>
            {text.condition}
          </Menu.Item>
        )}
        <Menu.Item
          color="red"
          leftSection={<Trash2 size={14} />}
          onClick={() => (isTask ? editing.remove([on]) : editing.remove([], [on.id]))}
        >
          {common.delete}
        </Menu.Item>
      </Menu.Dropdown>
    </Menu>
  );
}
