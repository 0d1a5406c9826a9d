import { Alert, Text } from "@mantine/core";
import { CircleX, FileQuestion } from "lucide-react";

import type { Schemas } from "@/api/client";
import { paths } from "@/app/paths";
import { defineText, useCommonText } from "@/text";
import { Empty } from "@/ui/Empty";
import { Sentence } from "@/ui/Sentence";

import { known } from "../kit/calls";
import { To } from "../kit/cells";
import { List } from "../kit/List";
import { Findings } from "./Findings";

const useText = defineText({
  refused: (count: number) => [`Refused: ${count}`, `已拒绝 ${count} 项`],
  none: ["No workflow came of these files", "这些文件中没有可导入的工作流"],
  workspace: ["Workspace", "工作空间"],
  file: ["File", "文件"],
  tasks: ["Tasks", "任务数"],
  change: ["Change", "变更"],
  created: ["New", "新增"],
  updated: ["New version", "新版本"],
  unchanged: ["Unchanged", "无变化"],
  deleted: ["Deleted", "删除"],
});

export function Report({ report }: { report: Schemas["ImportReport"] }) {
  const [text, common] = [useText(), useCommonText()];
  return (
    <>
      {report.refused.length > 0 && (
        <Alert color="red" icon={<CircleX size={18} />} title={text.refused(report.refused.length)}>
          {report.refused.map(({ file, workflow, reason }, index) => (
            <Text key={index}>
              <Sentence>{[file, workflow, reason].filter(Boolean).join(": ")}</Sentence>
            </Text>
          ))}
        </Alert>
      )}
      <Findings {...report} />
      <List
        query={known(report.workflows)}
        name={({ name }) => name}
        columns={[
          [
            common.workflow,
            ({ workspace, name }) =>
              report.dry_run ? name : <To path={paths.workflow(workspace, name)}>{name}</To>,
          ],
          [text.workspace, ({ workspace }) => workspace],
          [text.file, ({ file }) => file ?? "–"],
          [text.change, ({ change }) => text[change]],
          [text.tasks, ({ tasks }) => tasks, "right"],
        ]}
        empty={<Empty compact icon={FileQuestion} title={text.none} />}
      />
    </>
  );
}
