import { Link } from "react-router";

import { paths } from "@/app/paths";
import { defineText } from "@/text";
import { LOOKS, StateIcon, useStateText } from "@/ui/State";
import { formatTime, useDurationFormat, useZone } from "@/ui/Time";

import type { Column, Row } from "./grid";
import classes from "./TaskGrid.module.css";

const useText = defineText({ absent: ["Not in this run", "不在此运行中"] });

/** One cell at a time is a stop of the Tab key. */
export interface Stop {
  tabIndex: number;
  onFocus: () => void;
}

export function RunHeading({ column: { run }, stop }: { column: Column; stop: Stop }) {
  const planned = formatTime(run.planned_at, useZone());
  const label = `#${run.id} · ${planned} · ${useStateText()[run.state]}`;
  return (
    <div role="columnheader">
      <Link
        to={paths.run(run.workspace, run.id)}
        className={classes.cell}
        title={label}
        aria-label={label}
        {...stop}
      >
        <span>{planned.slice(5, 10)}</span>
        <span>{planned.slice(11, 16)}</span>
        <StateIcon state={run.state} size={18} />
      </Link>
    </div>
  );
}

export function TaskCell({ column: { run, cells }, row, stop }: { column: Column; row: Row; stop: Stop }) {
  const [text, states, format] = [useText(), useStateText(), useDurationFormat()];
  const cell = cells[row.index];
  const parts = [row.task, `#${run.id}`, cell ? states[cell.state] : text.absent];
  const label = (cell?.duration_ms == null ? parts : [...parts, format(cell.duration_ms)]).join(" · ");
  // Success is left plain, so that the eye finds the rest.
  const isTinted = cell && cell.state !== "succeeded" && LOOKS[cell.state].color !== "gray";
  return (
    <div role="gridcell">
      <Link
        to={paths.run(run.workspace, run.id, cell ? row.task : undefined)}
        className={classes.cell}
        style={
          isTinted ? { backgroundColor: `var(--mantine-color-${LOOKS[cell.state].color}-light)` } : undefined
        }
        title={label}
        aria-label={label}
        {...stop}
      >
        {cell ? <StateIcon state={cell.state} /> : "·"}
      </Link>
    </div>
  );
}
