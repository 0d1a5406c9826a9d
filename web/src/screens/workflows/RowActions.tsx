import { ActionIcon, Group, Menu, Tooltip } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { ChartColumn, Ellipsis, GitCommitVertical, History, Network, Play, Trash2 } from "lucide-react";
import { Link } from "react-router";

import { answer, api } from "@/api/client";
import { paths } from "@/app/paths";
import { useMay, useWorkspace } from "@/app/session";
import { defineText, useCommonText } from "@/text";
import { announce, useConfirm } from "@/ui/confirm";

const useText = defineText({
  start: (name: string) => [`Start ${name}`, `启动 ${name}`],
  history: (name: string) => [`History of ${name}`, `${name} 的历史`],
  more: (name: string) => [`More for ${name}`, `${name} 的更多操作`],
  versions: ["Versions", "版本"],
  lineage: ["Lineage", "血缘"],
  rerun: ["Rerun", "重跑"],
  question: (name: string) => [`Delete ${name}?`, `删除 ${name}？`],
  consequence: [
    "It will start no more runs. Its past runs and versions stay readable.",
    "删除后不再启动新的运行，已有的运行记录和版本仍可查看。",
  ],
  deleted: (name: string) => [`${name} is deleted.`, `已删除 ${name}。`],
});

export function RowActions({ name, onStart }: { name: string; onStart: () => void }) {
  const [text, common, confirm, { name: ws }] = [useText(), useCommonText(), useConfirm(), useWorkspace()];
  const [mayStart, mayDelete] = [useMay("operator"), useMay("developer")];
  const remove = useMutation({
    mutationFn: () =>
      answer(api.DELETE("/api/v1/workspaces/{ws}/workflows/{name}", { params: { path: { ws, name } } })),
    onSuccess: () => announce(text.deleted(name)),
  });
  const askToDelete = () =>
    confirm({
      title: text.question(name),
      body: text.consequence,
      action: common.delete,
      destroys: true,
      onConfirm: () => remove.mutate(),
    });
  return (
    <Group gap={4} justify="flex-end" wrap="nowrap">
      {mayStart && (
        <Tooltip label={text.start(name)}>
          <ActionIcon variant="subtle" aria-label={text.start(name)} onClick={onStart}>
            <Play size={16} />
          </ActionIcon>
        </Tooltip>
      )}
      <Tooltip label={text.history(name)}>
        <ActionIcon
          variant="subtle"
          color="gray"
          aria-label={text.history(name)}
          component={Link}
          to={paths.history(ws, name)}
        >
          <ChartColumn size={16} />
        </ActionIcon>
      </Tooltip>
      <Menu position="bottom-end" width={160}>
        <Menu.Target>
          <ActionIcon variant="subtle" color="gray" aria-label={text.more(name)}>
            <Ellipsis size={16} />
          </ActionIcon>
        </Menu.Target>
        <Menu.Dropdown>
          <Menu.Item
            component={Link}
            to={paths.versions(ws, name)}
            leftSection={<GitCommitVertical size={14} />}
          >
            {text.versions}
          </Menu.Item>
          <Menu.Item component={Link} to={paths.lineage(ws, name)} leftSection={<Network size={14} />}>
            {text.lineage}
          </Menu.Item>
          {mayStart && (
            <Menu.Item component={Link} to={paths.newRerun(ws, name)} leftSection={<History size={14} />}>
              {text.rerun}
            </Menu.Item>
          )}
          {mayDelete && (
            <Menu.Item color="red" leftSection={<Trash2 size={14} />} onClick={askToDelete}>
              {common.delete}
            </Menu.Item>
          )}
        </Menu.Dropdown>
      </Menu>
    </Group>
  );
}
