import { Button, Group, Modal, Stack } from "@mantine/core";
import { useState } from "react";

import { defineText, useCommonText } from "@/text";
import { Loaded } from "@/ui/Loaded";

import { FormContext } from "./fieldProps";
import { isObject, type Json, type JsonObject, textOf } from "./json";
import { Members } from "./Members";
import { useShapes } from "./shape";
import { Trial } from "./Trial";

const useText = defineText({
  title: (from: string, to: string) => [`From ${from} to ${to}`, `从 ${from} 到 ${to}`],
  apply: ["Apply", "应用"],
});

interface Props {
  from: string;
  to: string;
  /** An entry of `after`, in either form. */
  edge: Json;
  workflow: JsonObject;
  readOnly: boolean;
  /** Always gets the long form. */
  onSave: (edge: JsonObject) => void;
  onClose: () => void;
}

export function EdgeDialog({ from, to, edge, workflow, readOnly, onSave, onClose }: Props) {
  const [text, common, shapes] = [useText(), useCommonText(), useShapes()];
  const [draft, setDraft] = useState<JsonObject>(isObject(edge) ? edge : { task: from });
  const condition = textOf(draft.if);
  const canSkip = condition !== "" || draft.on === "failure" || "else" in draft;
  return (
    <Modal
      opened
      size="lg"
      title={text.title(from, to)}
      closeButtonProps={{ "aria-label": common.close }}
      onClose={onClose}
    >
      <FormContext value={{ readOnly, taskNames: [] }}>
        <Stack gap="sm">
          <Loaded query={shapes}>
            {({ edge: shape }) => (
              <Members
                shape={shape}
                keys={canSkip ? ["on", "if", "else"] : ["on", "if"]}
                value={draft}
                mistakes={[]}
                onChange={setDraft}
              />
            )}
          </Loaded>
          {condition && <Trial condition={condition} workflow={workflow} task={to} />}
          <Group justify="end" gap="xs">
            <Button variant="default" onClick={onClose}>
              {readOnly ? common.close : common.cancel}
            </Button>
            {!readOnly && <Button onClick={() => onSave(draft)}>{text.apply}</Button>}
          </Group>
        </Stack>
      </FormContext>
    </Modal>
  );
}
