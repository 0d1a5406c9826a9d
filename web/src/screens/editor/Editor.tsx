import { Button } from "@mantine/core";
import { ReactFlowProvider } from "@xyflow/react";
import { Lock, SearchX } from "lucide-react";
import { useState } from "react";
import { Link } from "react-router";

import { type Definition, useDefinition } from "@/api/definition";
import { usePathNames } from "@/app/pathNames";
import { paths } from "@/app/paths";
import { useMay, useSession, useWorkspace } from "@/app/session";
import { defineText } from "@/text";
import { Empty } from "@/ui/Empty";
import { Loaded } from "@/ui/Loaded";

import { BLANK, Draft } from "./draft/Draft";
import { Shelf } from "./draft/Shelf";
import { Workbench } from "./Workbench";

const useText = defineText({
  missing: (name: string) => [`There is no workflow ${name}`, `工作流 ${name} 不存在`],
  forbidden: ["Making a workflow takes the developer role", "新建工作流需要开发者角色"],
  list: ["See all workflows", "查看全部工作流"],
});

export default function Editor() {
  const [{ name }, { name: ws }, mayEdit] = [usePathNames(), useWorkspace(), useMay("developer")];
  return (
    <Loaded query={useDefinition(ws, name)}>
      {(saved) => <Opened key={JSON.stringify([name, mayEdit])} name={name} saved={saved} />}
    </Loaded>
  );
}

function Opened({ name, saved }: { name: string | undefined; saved: Definition | null }) {
  const [text, { identity }, { name: ws }, mayEdit] = [
    useText(),
    useSession(),
    useWorkspace(),
    useMay("developer"),
  ];
  const [draft] = useState(
    () => new Draft(saved ?? BLANK, mayEdit ? new Shelf(identity.user, ws, name) : undefined),
  );
  const [wasThere] = useState(saved !== null || draft.state.isDirty);
  if (name === undefined ? !mayEdit : !wasThere && !saved)
    return (
      <Empty
        icon={name === undefined ? Lock : SearchX}
        title={name === undefined ? text.forbidden : text.missing(name)}
      >
        <Button variant="default" component={Link} to={paths.workflows(ws)}>
          {text.list}
        </Button>
      </Empty>
    );
  return (
    <ReactFlowProvider>
      <Workbench name={name} saved={saved} draft={draft} />
    </ReactFlowProvider>
  );
}
