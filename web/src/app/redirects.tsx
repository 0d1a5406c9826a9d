import { Button } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { Users } from "lucide-react";
import { Navigate, useParams } from "react-router";

import { answer, api } from "@/api/client";
import { defineText } from "@/text";
import { Empty } from "@/ui/Empty";
import { Loaded } from "@/ui/Loaded";

import { paths } from "./paths";
import { lastWorkspace } from "./preferences";
import { useSession } from "./session";
import { useSignOut } from "./signing";

const useText = defineText({
  title: ["You have no workspace yet", "你还没有工作空间"],
  hint: ["Ask an administrator to make you a member of one.", "请联系管理员将你加入工作空间。"],
  signOut: ["Sign out", "退出登录"],
});

export function ToWorkspace() {
  const [text, signOut, { workspaces }] = [useText(), useSignOut(), useSession()];
  const named = (wanted: string) => workspaces.find(({ name }) => name === wanted);
  const workspace = named(lastWorkspace.get()) ?? named("default") ?? workspaces[0];
  if (workspace) return <Navigate to={paths.overview(workspace.name)} replace />;
  return (
    <Empty icon={Users} title={text.title} hint={text.hint}>
      <Button variant="default" onClick={signOut}>
        {text.signOut}
      </Button>
    </Empty>
  );
}

/** Alerts link to a run by its id alone. */
export function ToRun() {
  const id = Number(useParams().id);
  const home = useQuery({
    queryKey: ["home", id],
    queryFn: async () => (await answer(api.GET("/api/v1/runs/{id}", { params: { path: { id } } }))).workspace,
  });
  return <Loaded query={home}>{(ws) => <Navigate to={paths.run(ws, id)} replace />}</Loaded>;
}
