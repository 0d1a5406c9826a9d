import { ActionIcon, Button } from "@mantine/core";
import { ArrowUp, Plus, X } from "lucide-react";
import { use } from "react";

import { defineText } from "@/text";

import { FormContext } from "./fieldProps";

const useText = defineText({
  add: ["Add", "添加"],
  addTo: (label: string) => [`Add to ${label}`, `添加${label}`],
  remove: (label: string) => [`Remove ${label}`, `移除${label}`],
  raise: (label: string) => [`Move ${label} up`, `上移${label}`],
});

interface Props {
  label: string;
  onClick: () => void;
}

export function AddButton({ label, onClick }: Props) {
  const text = useText();
  if (use(FormContext).readOnly) return null;
  return (
    <div>
      <Button
        variant="subtle"
        size="compact-xs"
        leftSection={<Plus size={13} />}
        aria-label={text.addTo(label)}
        onClick={onClick}
      >
        {text.add}
      </Button>
    </div>
  );
}

export function EntryButton({ does, label, onClick }: Props & { does: "remove" | "raise" }) {
  const text = useText();
  if (use(FormContext).readOnly) return null;
  return (
    <ActionIcon
      variant="subtle"
      color="gray"
      size="sm"
      mt={7}
      aria-label={text[does](label)}
      onClick={onClick}
    >
      {does === "remove" ? <X size={14} /> : <ArrowUp size={14} />}
    </ActionIcon>
  );
}
