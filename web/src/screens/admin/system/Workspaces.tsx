import { Boxes, LogIn } from "lucide-react";
import { useNavigate } from "react-router";

import { answer, api } from "@/api/client";
import { paths } from "@/app/paths";
import { useSession, useWorkspace } from "@/app/session";
import { defineText } from "@/text";

import { known } from "../kit/calls";
import { Catalog } from "../kit/Catalog";
import { Tags } from "../kit/cells";
import { saveWorkspace, useWorkspaceText, workspaceDraft, WorkspaceFields } from "../settings/workspaceForm";

const useText = defineText({
  title: ["Workspaces", "工作空间"],
  about: [
    "Each team has its own, with the worker groups and OS users that it is granted.",
    "每个团队一个工作空间，并授予其可用的工作节点组和系统用户。",
  ],
  add: ["New workspace", "新建工作空间"],
  none: ["No workspaces yet", "还没有工作空间"],
  loss: [
    "Its workflows and topics must be deleted first. Its history is kept.",
    "须先删除其中的工作流和主题。运行历史会保留。",
  ],
  open: ["Open", "进入"],
});

export function Workspaces() {
  const [text, words, navigate] = [useText(), useWorkspaceText(), useNavigate()];
  const [{ workspaces }, present] = [useSession(), useWorkspace()];
  return (
    <Catalog
      icon={Boxes}
      text={text}
      query={known(workspaces)}
      name={({ name }) => name}
      columns={[
        [words.timezone, ({ timezone }) => timezone],
        [words.groups, (workspace) => <Tags names={workspace.worker_groups} />],
        [words.runAs, (workspace) => <Tags names={workspace.run_as} />],
        [words.code, ({ code }) => code],
      ]}
      mayChange
      actions={({ name }) => [
        { label: text.open, icon: LogIn, onClick: () => void navigate(paths.admin(name, "members")) },
      ]}
      draft={workspaceDraft}
      fields={(form) => <WorkspaceFields form={form} />}
      save={saveWorkspace}
      remove={async (ws) => {
        await answer(api.DELETE("/api/v1/workspaces/{ws}", { params: { path: { ws } } }));
        const other = workspaces.find(({ name }) => name !== ws);
        if (ws === present.name) await navigate(other ? paths.admin(other.name, "workspaces") : "/");
      }}
    />
  );
}
