import type { Edge, Node, NodeProps, OnNodesChange } from "@xyflow/react";
import { memo, useCallback, useMemo } from "react";

import type { Schemas } from "@/api/client";
import { Canvas, VIEW_ONLY } from "@/graph/Canvas";
import { Card, CARD_NODE } from "@/graph/Card";
import { type Kind, KIND_ICONS } from "@/graph/kinds";
import { layOut } from "@/graph/layout";
import { stateColor, StateIcon, useStateText } from "@/ui/State";
import { Duration } from "@/ui/Time";

import { Camera } from "./Camera";
import type { Link } from "./outline";
import type { ViewProps } from "./views";
import { useLinkText, useWaitText } from "./words";

type Task = Schemas["Task"];
type TaskNode = Node<{ task: Task; kind: Kind }, "task">;

/** Only the other states colour a card's border, so that they stand out among many. */
const CALM: Schemas["TaskState"][] = ["pending", "skipped", "succeeded"];

const TaskCard = memo(
  function TaskCard({ data: { task, kind } }: NodeProps<TaskNode>) {
    const [states, waits, { state }] = [useStateText(), useWaitText(), task];
    const isTimed = task.started_at && (state === "running" || state === "succeeded" || state === "failed");
    return (
      <Card
        icon={KIND_ICONS[kind]}
        name={task.name}
        faint={state === "skipped"}
        accent={CALM.includes(state) ? undefined : stateColor(state)}
        mark={<StateIcon state={state} size={18} />}
        note={
          <>
            {states[state]}
            {task.waits_for && waits[task.waits_for]}
            {isTimed && " · "}
            {isTimed && <Duration from={task.started_at} to={task.ended_at} />}
          </>
        }
      />
    );
  },
  (one, other) => one.data === other.data,
);

const NODE_TYPES = { task: TaskCard };
const LOOKED_AT_FIRST: Schemas["TaskState"][] = ["failed", "running", "waiting", "stopped"];

export function Graph({ tasks, outline, selected, onSelect }: ViewProps) {
  const text = useLinkText();
  const { points, cards } = useMemo(() => {
    const links = [...outline].flatMap(([name, { after }]) => after.map(({ task }) => [task, name] as const));
    // A task that has not changed keeps its node, so its card is not drawn again.
    return { points: layOut([...outline.keys()], links), cards: new WeakMap<Task, TaskNode>() };
  }, [outline]);

  const edges = useMemo(() => {
    const labelOf = (link: Link) => (link.on && link.on !== "success" ? text[link.on] : link.if && text.if);
    return [...outline].flatMap(([name, { after }], to) =>
      after.map((link, index): Edge => {
        const label = labelOf(link);
        const style = label ? { strokeDasharray: "5 4" } : undefined;
        return { id: `${to}-${index}`, source: link.task, target: name, label, style, selectable: false };
      }),
    );
  }, [outline, text]);

  const nodes = useMemo(
    () =>
      tasks.flatMap((task) => {
        const [position, kind] = [points.get(task.name), outline.get(task.name)?.kind];
        if (!position || !kind) return [];
        const node = cards.get(task) ?? {
          ...CARD_NODE,
          id: task.name,
          type: "task",
          position,
          data: { task, kind },
        };
        cards.set(task, node);
        return task.name === selected ? { ...node, selected: true } : node;
      }),
    [tasks, outline, points, cards, selected],
  );

  const onNodesChange = useCallback<OnNodesChange<TaskNode>>(
    (changes) => {
      for (const change of changes) if (change.type === "select" && change.selected) onSelect(change.id);
    },
    [onSelect],
  );
  const urgent = LOOKED_AT_FIRST.map((state) => tasks.find((task) => task.state === state)).find(Boolean);
  return (
    <Canvas {...{ nodes, edges, onNodesChange }} nodeTypes={NODE_TYPES} fitView={false} {...VIEW_ONLY}>
      <Camera points={points} selected={selected} urgent={(urgent ?? tasks[0])?.name} />
    </Canvas>
  );
}
