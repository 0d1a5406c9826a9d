import { Button } from "@mantine/core";
import { Compass } from "lucide-react";
import { Link, useRouteError } from "react-router";

import { defineText } from "@/text";
import { Empty } from "@/ui/Empty";
import { Failure } from "@/ui/Loaded";

const useText = defineText({
  title: ["There is nothing here", "页面不存在"],
  hint: [
    "It may have been deleted, or you may have no role in its workspace.",
    "它可能已被删除，或者你在其工作空间中没有角色。",
  ],
  home: ["Go to the overview", "返回总览"],
});

export function NotFound() {
  const text = useText();
  return (
    <Empty icon={Compass} title={text.title} hint={text.hint}>
      <Button component={Link} to="/" variant="default">
        {text.home}
      </Button>
    </Empty>
  );
}

/** Most often the server has been upgraded, and no longer has this version's files. */
export function Crash() {
  const error = useRouteError();
  return (
    <Failure
      error={error instanceof Error ? error : new Error(String(error))}
      retry={() => location.reload()}
    />
  );
}
