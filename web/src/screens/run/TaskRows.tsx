import { UnstyledButton } from "@mantine/core";
import { useVirtualizer } from "@tanstack/react-virtual";
import { type ReactNode, useEffect, useRef } from "react";

import type { Schemas } from "@/api/client";

import classes from "./Run.module.css";
import type { ViewProps } from "./views";

const HEIGHT = 34;

interface Props extends Omit<ViewProps, "outline"> {
  /** The grid's columns, for the head and each row. */
  columns: string;
  head: ReactNode;
  children: (task: Schemas["Task"]) => ReactNode;
}

/** A row for each task, of which only those in sight are drawn. */
export function TaskRows({ tasks, selected, onSelect, columns, head, children }: Props) {
  const box = useRef<HTMLDivElement>(null);
  const rows = useVirtualizer({
    count: tasks.length,
    getScrollElement: () => box.current,
    estimateSize: () => HEIGHT,
    overscan: 8,
    scrollMargin: HEIGHT,
    scrollPaddingStart: HEIGHT,
  });
  const chosen = tasks.findIndex(({ name }) => name === selected);
  useEffect(() => {
    if (chosen >= 0) rows.scrollToIndex(chosen);
  }, [rows, chosen]);
  const grid = { gridTemplateColumns: columns, height: HEIGHT };
  return (
    <div ref={box} className={classes.scrolls}>
      <div className={`${classes.row} ${classes.head}`} style={grid}>
        {head}
      </div>
      <div style={{ position: "relative", height: rows.getTotalSize() }}>
        {rows.getVirtualItems().map(({ index }) => {
          const task = tasks[index];
          return (
            task && (
              <UnstyledButton
                key={task.name}
                className={classes.row}
                style={{ ...grid, position: "absolute", top: index * HEIGHT }}
                aria-current={index === chosen || undefined}
                onClick={() => onSelect(task.name)}
              >
                {children(task)}
              </UnstyledButton>
            )
          );
        })}
      </div>
    </div>
  );
}
