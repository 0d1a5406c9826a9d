import { Paper, Tabs } from "@mantine/core";
import { Braces, ChartGantt, List, Workflow } from "lucide-react";
import { useState } from "react";

import type { Schemas } from "@/api/client";
import { hasEnded } from "@/api/run";
import { defineText } from "@/text";
import { Loaded } from "@/ui/Loaded";

import { Graph } from "./Graph";
import { Inputs } from "./Inputs";
import { type Outline, useOutline } from "./outline";
import { useChoice } from "./choice";
import classes from "./Run.module.css";
import { TaskPanel } from "./task/TaskPanel";
import { TaskList } from "./TaskList";
import { Timeline } from "./Timeline";

const useText = defineText({
  graph: ["Graph", "流程图"],
  timeline: ["Timeline", "甘特图"],
  tasks: ["Tasks", "任务列表"],
  inputs: ["Parameters and event", "参数与事件"],
});

const ICONS = { graph: Workflow, timeline: ChartGantt, tasks: List, inputs: Braces };
const VIEWS = Object.keys(ICONS) as (keyof typeof ICONS)[];
const NO_OUTLINE: Outline = new Map();

/** One view of all tasks, and below it the selected one. */
export function Panes({ run }: { run: Schemas["Run"] }) {
  const [text, outline, tasks] = [useText(), useOutline(run), run.tasks ?? []];
  const [[selected, onSelect], [named, setView]] = [useChoice("task"), useChoice("view")];
  const [isLarge, setLarge] = useState(false);
  const view = VIEWS.find((view) => view === named) ?? "graph";
  const task = tasks.find(({ name }) => name === selected);
  return (
    <>
      {!(task && isLarge) && (
        <Paper className={classes.pane} flex={1}>
          <Tabs
            value={view}
            onChange={(view) => setView(view && view !== "graph" ? view : undefined)}
            className={classes.pane}
            flex={1}
          >
            <Tabs.List>
              {VIEWS.map((view) => {
                const Icon = ICONS[view];
                return (
                  <Tabs.Tab key={view} value={view} py={12} leftSection={<Icon size={15} />}>
                    {text[view]}
                  </Tabs.Tab>
                );
              })}
            </Tabs.List>
            <Tabs.Panel value={view} className={classes.pane} flex={1}>
              {view === "inputs" ? (
                <Inputs run={run} />
              ) : (
                <Loaded query={outline}>
                  {(outline) => {
                    const props = { tasks, outline, selected, onSelect };
                    if (view === "timeline") return <Timeline {...props} isLive={!hasEnded(run)} />;
                    return view === "tasks" ? <TaskList {...props} /> : <Graph {...props} />;
                  }}
                </Loaded>
              )}
            </Tabs.Panel>
          </Tabs>
        </Paper>
      )}
      {task && (
        <TaskPanel
          key={task.name}
          {...{ run, task, isLarge, onSelect }}
          outline={outline.data ?? NO_OUTLINE}
          onResize={() => setLarge(!isLarge)}
        />
      )}
    </>
  );
}
