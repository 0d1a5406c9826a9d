import { useWorkflows } from "@/api/queries";
import { useWorkspace } from "@/app/session";
import { defineText } from "@/text";
import { Loaded } from "@/ui/Loaded";
import { Page } from "@/ui/Page";

import { Board } from "./Board";
import { FirstSteps } from "./FirstSteps";

const useText = defineText({ title: ["Overview", "总览"] });

export default function Overview() {
  const query = useWorkflows(useWorkspace().name);
  return (
    <Page title={useText().title}>
      <Loaded query={query} empty={<FirstSteps />}>
        {() => <Board />}
      </Loaded>
    </Page>
  );
}
