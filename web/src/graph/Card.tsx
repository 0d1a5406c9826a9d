import { Handle, type Node, Position } from "@xyflow/react";
import type { LucideIcon } from "lucide-react";
import type { CSSProperties, ReactNode } from "react";

import classes from "./Canvas.module.css";
import { CARD } from "./layout";

/** Spread into each node. With its size and handles known, a node that is out of view is never drawn. */
export const CARD_NODE: Pick<Node, "width" | "height" | "handles"> = {
  ...CARD,
  handles: [
    { type: "target", position: Position.Left, x: 0, y: CARD.height / 2, width: 1, height: 1 },
    { type: "source", position: Position.Right, x: CARD.width, y: CARD.height / 2, width: 1, height: 1 },
  ],
};

interface Props {
  icon: LucideIcon;
  name: string;
  note?: ReactNode;
  /** At the right, such as the icon of a state. */
  mark?: ReactNode;
  /** The colour of the border. */
  accent?: string;
  faint?: boolean;
  connectable?: boolean;
}

export function Card({ icon: Icon, name, note, mark, accent, faint, connectable = false }: Props) {
  const handle = {
    className: classes.handle,
    isConnectable: connectable,
    "data-idle": connectable ? undefined : "",
  };
  return (
    <div
      className={classes.card}
      data-faint={faint ? "" : undefined}
      style={{ "--accent": accent } as CSSProperties}
    >
      <Handle type="target" position={Position.Left} {...handle} />
      <Icon size={18} strokeWidth={1.75} />
      <div className={classes.words}>
        <div className={classes.name} title={name}>
          {name}
        </div>
        {note && <div className={classes.note}>{note}</div>}
      </div>
      {mark}
      <Handle type="source" position={Position.Right} {...handle} />
    </div>
  );
}
