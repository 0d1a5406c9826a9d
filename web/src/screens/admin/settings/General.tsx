import { Button, Paper, Table } from "@mantine/core";
import { Pencil } from "lucide-react";
import { useState } from "react";

import type { Schemas } from "@/api/client";
import { useMay, useWorkspace } from "@/app/session";
import { defineText, useCommonText } from "@/text";
import { Page } from "@/ui/Page";

import { Remark, Tags } from "../kit/cells";
import { FormDialog } from "../kit/FormDialog";
import { saveWorkspace, useWorkspaceText, workspaceDraft, WorkspaceFields } from "./workspaceForm";

const useText = defineText({
  title: ["Settings", "基本设置"],
  about: ["What holds for every workflow of this workspace.", "适用于此工作空间中的所有工作流。"],
});

export function General() {
  const [text, words, common, workspace] = [useText(), useWorkspaceText(), useCommonText(), useWorkspace()];
  const [edited, setEdited] = useState<Schemas["Workspace"]>();
  const facts = [
    ["timezone", workspace.timezone],
    ["join", words[workspace.join]],
    ["groups", <Tags names={workspace.worker_groups} />],
    ["runAs", <Tags names={workspace.run_as} />],
    ["code", workspace.code],
  ] as const;
  return (
    <Page
      title={text.title}
      description={text.about}
      actions={
        useMay("admin") && (
          <Button variant="default" leftSection={<Pencil size={16} />} onClick={() => setEdited(workspace)}>
            {common.edit}
          </Button>
        )
      }
    >
      <Paper>
        <Table highlightOnHover={false} verticalSpacing="sm">
          <Table.Tbody>
            {facts.map(([key, value]) => (
              <Table.Tr key={key}>
                <Table.Th scope="row" w="50%" fw={500}>
                  {words[key]}
                  <Remark>{words[`${key}Hint`]}</Remark>
                </Table.Th>
                <Table.Td>{value}</Table.Td>
              </Table.Tr>
            ))}
          </Table.Tbody>
        </Table>
      </Paper>
      {edited && (
        <FormDialog
          title={text.title}
          action={common.save}
          initial={workspaceDraft(edited)}
          submit={(draft) => saveWorkspace(draft, edited)}
          onClose={() => setEdited(undefined)}
        >
          {(form) => <WorkspaceFields form={form} />}
        </FormDialog>
      )}
    </Page>
  );
}
