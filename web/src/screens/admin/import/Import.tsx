import {
  Alert,
  Button,
  FileButton,
  FileInput,
  Group,
  Paper,
  Select,
  SimpleGrid,
  Stack,
  Textarea,
  TextInput,
} from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { CircleCheck, FlaskConical } from "lucide-react";

import { answer, api } from "@/api/client";
import { useSession, useWorkspace } from "@/app/session";
import { defineText } from "@/text";
import { Page } from "@/ui/Page";

import { useForm } from "../kit/form";
import { Refusal } from "../kit/FormDialog";
import { ZoneSelect } from "../kit/ZoneSelect";
import { Report } from "./Report";
import { importFile, LIMIT_BYTES, readMap, withStandIns } from "./request";

const useText = defineText({
  title: ["Import", "导入"],
  about: [
    "From DolphinScheduler or DataArts. Nothing is run, and schedules arrive switched off.",
    "从 DolphinScheduler 或 DataArts 导入。不会运行任何任务，调度导入后处于关闭状态。",
  ],
  files: ["Exports", "导出文件"],
  filesHint: [
    "Files ending in .json or .job. For a zip with scripts, use iruka import.",
    "支持 .json 和 .job 文件。带脚本的 zip 包请使用 iruka import。",
  ],
  choose: ["Choose…", "选择文件…"],
  tooLarge: [
    "One import takes 512 MiB at most. Import the files in parts, in any order.",
    "单次最多导入 512 MiB，请分批导入，顺序不限。",
  ],
  workspace: ["Into workspace", "导入到工作空间"],
  byProject: ["One for each project", "每个项目对应一个"],
  timezone: ["Time zone of the exports", "导出文件的时区"],
  ownZone: ["For times that name none", "用于未注明时区的时间"],
  release: ["Release that wrote them", "导出时的版本"],
  guessed: ["Guessed, or such as 3.1.9", "自动识别，或填写如 3.1.9"],
  map: ["Map", "映射表"],
  mapHint: [
    "Names for what the files know only by number. A dry run finds those.",
    "为文件中只有编号的对象指定名称，试导入可以找出这些编号。",
  ],
  badMap: [
    "A map is YAML: sections such as datasources, with lines such as 7: warehouse.",
    "映射表为 YAML：先写 datasources 等分节，其下每行形如 7: warehouse。",
  ],
  loadMap: ["Load a map", "载入映射表"],
  addUnnamed: (count: number) => [`Add unnamed numbers (${count})`, `添加未命名的编号（${count}）`],
  dryRun: ["Dry run", "试导入"],
  tried: (count: number) => [
    `Dry run: nothing is saved yet. Workflows to import: ${count}`,
    `试导入：尚未保存任何内容。待导入工作流 ${count} 个`,
  ],
  stale: [
    "The form has changed since this report. Make another dry run.",
    "表单在生成此报告后有改动，请重新试导入。",
  ],
  done: (count: number) => [`Workflows imported: ${count}`, `已导入 ${count} 个工作流`],
});

export function Import() {
  const [text, { identity, workspaces }, present] = [useText(), useSession(), useWorkspace()];
  const form = useForm({
    files: [] as File[],
    workspace: present.name as string | null,
    timezone: null as string | null,
    release: "",
    map: "",
  });
  const { values } = form;
  const sending = useMutation({
    async mutationFn({ values, isDry }: { values: typeof form.values; isDry: boolean }) {
      if (values.files.reduce((sum, { size }) => sum + size, 0) > LIMIT_BYTES) throw new Error(text.tooLarge);
      const map = readMap(values.map);
      if (!map) throw new Error(text.badMap);
      const query = {
        workspace: values.workspace ?? undefined,
        timezone: values.timezone ?? undefined,
        release: values.release.trim() || undefined,
        dry_run: isDry,
      };
      const files = await Promise.all(values.files.map(importFile));
      return answer(api.POST("/api/v1/import", { params: { query }, body: { files, map } }));
    },
    meta: { inline: true },
  });
  const report = sending.data;
  // Only what a dry run has shown can be imported.
  const isTried = report?.dry_run === true && sending.variables?.values === values;
  const isBusy = (isDry: boolean) => sending.isPending && sending.variables.isDry === isDry;
  const unnamed = Object.values(report?.unnamed ?? {}).flatMap(Object.keys).length;
  const homes = workspaces
    .map(({ name }) => name)
    .filter((name) => identity.admin || ["developer", "admin"].includes(identity.roles[name] ?? ""));
  const setMap = form.value("map").onChange;
  return (
    <Page title={text.title} description={text.about}>
      <Paper p="md">
        <Stack>
          <FileInput
            label={text.files}
            description={text.filesHint}
            placeholder={text.choose}
            accept=".json,.job"
            multiple
            {...form.value("files")}
          />
          <SimpleGrid cols={{ base: 1, md: 3 }}>
            <Select
              label={text.workspace}
              placeholder={text.byProject}
              clearable
              searchable
              data={homes}
              {...form.value("workspace")}
            />
            <ZoneSelect
              label={text.timezone}
              placeholder={text.ownZone}
              clearable
              {...form.value("timezone")}
            />
            <TextInput label={text.release} placeholder={text.guessed} {...form.text("release")} />
          </SimpleGrid>
          <Textarea
            label={text.map}
            description={text.mapHint}
            placeholder={"datasources:\n  7: warehouse"}
            autosize
            minRows={2}
            maxRows={14}
            spellCheck={false}
            styles={{ input: { fontFamily: "var(--mantine-font-family-monospace)" } }}
            {...form.text("map")}
          />
          <Group gap="xs">
            <FileButton accept=".yaml,.yml,.json" onChange={(file) => void file?.text().then(setMap)}>
              {(props) => (
                <Button variant="default" {...props}>
                  {text.loadMap}
                </Button>
              )}
            </FileButton>
            {report && unnamed > 0 && (
              <Button
                variant="default"
                disabled={!readMap(values.map)}
                onClick={() => setMap(withStandIns(values.map, report.unnamed))}
              >
                {text.addUnnamed(unnamed)}
              </Button>
            )}
            <Button
              ml="auto"
              variant={isTried ? "default" : "filled"}
              disabled={!values.files.length || isBusy(false)}
              loading={isBusy(true)}
              onClick={() => sending.mutate({ values, isDry: true })}
            >
              {text.dryRun}
            </Button>
            <Button
              disabled={!isTried || !report.workflows.length}
              loading={isBusy(false)}
              onClick={() => sending.mutate({ values, isDry: false })}
            >
              {text.title}
            </Button>
          </Group>
        </Stack>
      </Paper>
      <Refusal error={sending.error} />
      {report && (
        <>
          {report.dry_run ? (
            <Alert
              color={isTried ? "blue" : "yellow"}
              icon={<FlaskConical size={18} />}
              title={isTried ? text.tried(report.workflows.length) : text.stale}
            />
          ) : (
            <Alert color="teal" icon={<CircleCheck size={18} />} title={text.done(report.workflows.length)} />
          )}
          <Report report={report} />
        </>
      )}
    </Page>
  );
}
