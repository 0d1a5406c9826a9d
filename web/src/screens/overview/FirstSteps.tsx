import { Button, Code, Paper, SimpleGrid, Stack, Text, ThemeIcon, Title } from "@mantine/core";
import { Import, type LucideIcon, PencilRuler, Terminal, Workflow } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "react-router";

import { paths } from "@/app/paths";
import { useMay, useWorkspace } from "@/app/session";
import { defineText } from "@/text";
import { Empty } from "@/ui/Empty";

const useText = defineText({
  title: ["This workspace has no workflows yet", "此工作空间还没有工作流"],
  choose: ["There are three ways to get the first one.", "可以通过以下三种方式创建第一个工作流。"],
  wait: [
    "Once a developer has made one, you will see its runs here.",
    "开发者创建工作流后，这里会显示它的运行情况。",
  ],
  draw: ["Draw one", "在画布上绘制"],
  drawHint: [
    "Drag tasks onto the canvas, connect them, and try it with a test run.",
    "把任务拖到画布上并连线，然后测试运行。",
  ],
  drawAction: ["New workflow", "新建工作流"],
  bring: ["Bring yours along", "迁移现有工作流"],
  bringHint: [
    "Upload exports of DolphinScheduler or DataArts. A report says what is left to do.",
    "上传 DolphinScheduler 或 DataArts 的导出文件，导入报告会列出待处理的事项。",
  ],
  bringAction: ["Import", "导入"],
  write: ["Write it as YAML", "用 YAML 编写"],
  writeHint: [
    "Keep workflows in Git, and save them from a terminal.",
    "把工作流放在 Git 中，通过命令行保存。",
  ],
});

export function FirstSteps() {
  const [text, { name: ws }, mayDevelop] = [useText(), useWorkspace(), useMay("developer")];
  if (!mayDevelop) return <Empty icon={Workflow} title={text.title} hint={text.wait} />;
  const word = /^[\p{L}\d_.-]+$/u.test(ws) ? ws : `'${ws.replaceAll("'", String.raw`'\''`)}'`;
  return (
    <Stack maw={1040} w="100%" mx="auto" mt="xl">
      <Empty compact icon={Workflow} title={text.title} hint={text.choose} />
      <SimpleGrid cols={{ base: 1, md: 3 }}>
        <Step icon={PencilRuler} title={text.draw} hint={text.drawHint}>
          <Button component={Link} to={paths.newWorkflow(ws)}>
            {text.drawAction}
          </Button>
        </Step>
        <Step icon={Import} title={text.bring} hint={text.bringHint}>
          <Button component={Link} to={paths.admin(ws, "import")} variant="default">
            {text.bringAction}
          </Button>
        </Step>
        <Step icon={Terminal} title={text.write} hint={text.writeHint}>
          <Code block>{`iruka login ${location.origin}\niruka init\niruka apply . -w ${word}`}</Code>
        </Step>
      </SimpleGrid>
    </Stack>
  );
}

interface StepProps {
  icon: LucideIcon;
  title: string;
  hint: string;
  children: ReactNode;
}

function Step({ icon: Icon, title, hint, children }: StepProps) {
  return (
    <Paper p="lg" miw={0}>
      <Stack gap="xs" h="100%">
        <ThemeIcon variant="light" size={36}>
          <Icon size={18} />
        </ThemeIcon>
        <Title order={2}>{title}</Title>
        <Text c="dimmed" flex={1}>
          {hint}
        </Text>
        {children}
      </Stack>
    </Paper>
  );
}
