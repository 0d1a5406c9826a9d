import { Badge, Button } from "@mantine/core";
import { FlaskConical, Play } from "lucide-react";

import { useMay } from "@/app/session";
import { defineText, useCommonText } from "@/text";
import { useConfirm } from "@/ui/confirm";

import type { DraftState } from "./draft/Draft";

const useText = defineText({
  unsaved: ["Unsaved changes", "有未保存的修改"],
  readOnly: ["Read-only", "只读"],
  version: (number: number) => [`Version ${number}`, `版本 ${number}`],
  discard: ["Discard changes", "放弃修改"],
  question: ["Discard your unsaved changes?", "放弃未保存的修改？"],
  test: ["Test run", "测试运行"],
  start: ["Start", "启动"],
});

export function Standing({ state }: { state: DraftState }) {
  const [text, mayEdit] = [useText(), useMay("developer")];
  return (
    <>
      {state.version > 0 && <Badge color="gray">{text.version(state.version)}</Badge>}
      {state.isDirty && <Badge color="orange">{text.unsaved}</Badge>}
      {!mayEdit && <Badge color="gray">{text.readOnly}</Badge>}
    </>
  );
}

interface Props {
  state: DraftState;
  /** While the YAML on screen is not what would be saved. */
  disabled: boolean;
  isSaving: boolean;
  onDiscard: () => void;
  onStart: (as: "test" | "normal") => void;
  onSave: () => void;
}

export function Actions({
  state: { isDirty, version },
  disabled,
  isSaving,
  onDiscard,
  onStart,
  onSave,
}: Props) {
  const [text, common, confirm] = [useText(), useCommonText(), useConfirm()];
  const [mayStart, mayEdit] = [useMay("operator"), useMay("developer")];
  const askToDiscard = () =>
    confirm({ title: text.question, action: text.discard, destroys: true, onConfirm: onDiscard });
  return (
    <>
      {isDirty && (
        <Button variant="subtle" color="gray" disabled={disabled} onClick={askToDiscard}>
          {text.discard}
        </Button>
      )}
      {mayStart && version > 0 && (
        <Button
          variant="default"
          leftSection={<Play size={15} />}
          disabled={disabled}
          onClick={() => onStart("normal")}
        >
          {text.start}
        </Button>
      )}
      {mayStart && (
        <Button
          variant="default"
          leftSection={<FlaskConical size={15} />}
          disabled={disabled || (version === 0 && !isDirty)}
          onClick={() => onStart("test")}
        >
          {text.test}
        </Button>
      )}
      {mayEdit && (
        <Button disabled={disabled || !isDirty} loading={isSaving} onClick={onSave}>
          {common.save}
        </Button>
      )}
    </>
  );
}
