import { Stack, TextInput } from "@mantine/core";

import { defineText } from "@/text";

import { below, type JsonObject, type Mistake, outside, textOf } from "../forms/json";
import { WorkflowForm } from "../forms/WorkflowForm";
import type { Editing } from "../useEditing";

const useText = defineText({ name: ["Workflow name", "工作流名称"] });

interface Props {
  workflow: JsonObject;
  asksName: boolean;
  nameError: string | undefined;
  errors: Mistake[];
  editing: Editing;
  readOnly: boolean;
}

export function WorkflowSheet({ workflow, asksName, nameError, errors, editing, readOnly }: Props) {
  const text = useText();
  return (
    <Stack gap="sm" p="md">
      {asksName && (
        <TextInput
          label={text.name}
          required
          readOnly={readOnly}
          value={textOf(workflow.name)}
          error={nameError ?? below(errors, "name")[0]?.message}
          onChange={({ target }) => editing.edit((before) => ({ ...before, name: target.value }), "name")}
        />
      )}
      <WorkflowForm
        workflow={workflow}
        mistakes={outside(errors, ["name", "tasks"])}
        readOnly={readOnly}
        onChange={(changed) => editing.edit(() => changed, "workflow")}
      />
    </Stack>
  );
}
