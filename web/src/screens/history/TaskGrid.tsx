import { Box } from "@mantine/core";
import { defaultRangeExtractor, useVirtualizer } from "@tanstack/react-virtual";
import { type KeyboardEvent, useLayoutEffect, useRef, useState } from "react";
import { flushSync } from "react-dom";

import { useCommonText } from "@/text";

import { type Column, moved, type Place, type Row, within } from "./grid";
import { RunHeading, type Stop, TaskCell } from "./GridCells";
import classes from "./TaskGrid.module.css";

const ROW = 28;
const HEADING = 66;

/** Draws only the rows in view, and the one that has the focus. */
export function TaskGrid({ label, rows, columns }: { label: string; rows: Row[]; columns: Column[] }) {
  const common = useCommonText();
  const scroller = useRef<HTMLDivElement>(null);
  // By its run, since the columns move left when a new one comes.
  const [focus, setFocus] = useState<{ row: number; run?: number }>({ row: 0 });
  const last = { row: rows.length, column: columns.length - 1 };
  const found = columns.findIndex(({ run }) => run.id === focus.run);
  const active = within({ row: focus.row, column: found < 0 ? last.column : found }, last);
  const activate = ({ row, column }: Place) => setFocus({ row, run: columns[column]?.run.id });

  const virtualizer = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW,
    paddingStart: HEADING,
    overscan: 6,
    rangeExtractor: (range) =>
      [...new Set([...defaultRangeExtractor(range), Math.max(0, active.row - 1)])].sort((a, b) => a - b),
  });

  // In a narrow window it is the oldest runs that are out of sight.
  useLayoutEffect(() => {
    scroller.current?.scrollTo({ left: scroller.current.scrollWidth });
  }, []);

  const onKeyDown = (event: KeyboardEvent) => {
    const to = !event.altKey && !event.metaKey && moved(active, event, last);
    if (!to) return;
    event.preventDefault();
    flushSync(() => activate(to));
    const cell = scroller.current?.querySelector<HTMLElement>('[tabindex="0"]');
    cell?.focus({ preventScroll: true });
    cell?.scrollIntoView({ block: "nearest", inline: "nearest" });
  };
  const stop = (row: number, column: number): Stop => ({
    tabIndex: row === active.row && column === active.column ? 0 : -1,
    onFocus: () => activate({ row, column }),
  });

  return (
    <Box
      ref={scroller}
      role="grid"
      aria-label={label}
      aria-rowcount={rows.length + 1}
      className={classes.grid}
      style={{ "--row": `${ROW}px`, "--heading": `${HEADING}px` }}
      onKeyDown={onKeyDown}
    >
      <Box role="rowgroup" pos="relative" w="max-content" miw="100%" h={virtualizer.getTotalSize()}>
        <div role="row" aria-rowindex={1} className={`${classes.row} ${classes.heading}`}>
          <div role="columnheader" className={classes.name}>
            {common.task}
          </div>
          {columns.map((column, place) => (
            <RunHeading key={column.run.id} column={column} stop={stop(0, place)} />
          ))}
        </div>
        {virtualizer.getVirtualItems().map(({ index, start }) => {
          const row = rows[index];
          return (
            row && (
              <div
                key={row.task}
                role="row"
                aria-rowindex={index + 2}
                className={classes.row}
                style={{ top: start }}
              >
                <div role="rowheader" className={classes.name} title={row.task}>
                  {row.task}
                </div>
                {columns.map((column, place) => (
                  <TaskCell key={column.run.id} column={column} row={row} stop={stop(index + 1, place)} />
                ))}
              </div>
            )
          );
        })}
      </Box>
    </Box>
  );
}
