import { Anchor } from "@mantine/core";
import type { ReactNode } from "react";
import { Link } from "react-router";

import { paths } from "@/app/paths";
import { useWorkspace } from "@/app/session";

/** If the run turns out to be in another workspace, its screen moves there. */
export function RunLink({ id, task, children }: { id: number; task?: string | null; children?: ReactNode }) {
  return (
    <Anchor component={Link} to={paths.run(useWorkspace().name, id, task ?? undefined)}>
      {children ?? `#${id}`}
    </Anchor>
  );
}
