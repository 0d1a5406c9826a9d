import type { Schemas } from "@/api/client";

import type { Outline } from "./outline";

/** What the graph, the timeline and the list are each given. */
export interface ViewProps {
  tasks: Schemas["Task"][];
  outline: Outline;
  selected: string | undefined;
  onSelect: (task: string) => void;
}
