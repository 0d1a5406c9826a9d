import { SegmentedControl } from "@mantine/core";
import { useNavigate } from "react-router";

import { paths } from "@/app/paths";
import { useWorkspace } from "@/app/session";
import { defineText } from "@/text";

const useText = defineText({
  workflow: ["Design", "设计"],
  history: ["History", "历史"],
  versions: ["Versions", "版本"],
});
const TABS = ["workflow", "history", "versions"] as const;

/** Moves among the screens of one workflow. It stands beside their title. */
export function WorkflowTabs({ name, active }: { name: string; active: (typeof TABS)[number] }) {
  const [text, navigate, { name: ws }] = [useText(), useNavigate(), useWorkspace()];
  return (
    <SegmentedControl
      size="xs"
      value={active}
      data={TABS.map((value) => ({ value, label: text[value] }))}
      onChange={(tab) => void navigate(paths[tab](ws, name))}
    />
  );
}
