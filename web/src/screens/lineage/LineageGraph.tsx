import type { Edge, Node, NodeProps, OnNodesChange } from "@xyflow/react";
import { ExternalLink, Workflow } from "lucide-react";
import { useMemo } from "react";

import type { Schemas } from "@/api/client";
import { useWorkspace } from "@/app/session";
import { Canvas, VIEW_ONLY } from "@/graph/Canvas";
import { Card, CARD_NODE } from "@/graph/Card";
import { defineText } from "@/text";

import { bundles, fullName, place } from "./drawing";
import { STROKES, useLinkText } from "./links";

const useText = defineText({
  elsewhere: (workspace: string) => [`In workspace ${workspace}`, `位于工作空间 ${workspace}`],
  onItself: ["Follows from itself", "自依赖"],
});

type WorkflowNode = Node<{ workspace: string; name: string; followsItself: boolean }>;

function WorkflowCard({ data: { workspace, name, followsItself } }: NodeProps<WorkflowNode>) {
  const [text, isElsewhere] = [useText(), workspace !== useWorkspace().name];
  const notes = [isElsewhere && text.elsewhere(workspace), followsItself && text.onItself];
  return (
    <Card
      icon={isElsewhere ? ExternalLink : Workflow}
      name={name}
      note={notes.filter(Boolean).join(" · ")}
      faint={isElsewhere}
    />
  );
}

const NODE_TYPES = { workflow: WorkflowCard };

interface Props {
  lineage: Schemas["Lineage"];
  selected: string | undefined;
  onSelect: (workflow: string | undefined) => void;
}

export function LineageGraph({ lineage, selected, onSelect }: Props) {
  const kinds = useLinkText();
  const cards = useMemo(() => {
    const points = place(lineage);
    const looped = new Set(lineage.edges.flatMap((it) => (it.upstream === it.downstream ? it.upstream : [])));
    return lineage.workflows.map((workflow): WorkflowNode => {
      const id = fullName(workflow);
      const data = { ...workflow, followsItself: looped.has(id) };
      return {
        ...CARD_NODE,
        id,
        type: "workflow",
        ariaLabel: id,
        position: points.get(id) ?? { x: 0, y: 0 },
        data,
      };
    });
  }, [lineage]);
  const nodes = useMemo(
    () => cards.map((card) => (card.id === selected ? { ...card, selected: true } : card)),
    [cards, selected],
  );
  const edges = useMemo(
    () =>
      bundles(lineage.edges.filter((it) => it.upstream !== it.downstream)).map((links, number): Edge => {
        const [{ upstream, downstream, kind }] = links;
        const isAside = selected !== undefined && selected !== upstream && selected !== downstream;
        return {
          id: String(number),
          source: upstream,
          target: downstream,
          selectable: false,
          ariaLabel: `${upstream} → ${downstream}: ${kinds[kind]}`,
          label: links.flatMap((link) => link.label ?? []).join(", "),
          labelStyle: { fontSize: 11, fill: "var(--mantine-color-dimmed)" },
          labelBgStyle: { fill: "var(--xy-background-color)" },
          style: { ...STROKES[kind], opacity: isAside ? 0.45 : 1 },
        };
      }),
    [lineage, selected, kinds],
  );
  const takeSelection: OnNodesChange<WorkflowNode> = (changes) =>
    onSelect(changes.applyTo(nodes).find((node) => node.selected)?.id);
  return (
    <Canvas nodes={nodes} edges={edges} nodeTypes={NODE_TYPES} onNodesChange={takeSelection} {...VIEW_ONLY} />
  );
}
