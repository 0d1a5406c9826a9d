import { answer, api, type Schemas } from "@/api/client";

const RUNS_A_PAGE = 30;

export function readGrid(ws: string, name: string, cursor: string | undefined) {
  const params = { path: { ws, name }, query: { limit: RUNS_A_PAGE, cursor } };
  return answer(api.GET("/api/v1/workspaces/{ws}/workflows/{name}/grid", { params }));
}

/** A run, with a cell for each task. */
export type Column = Schemas["GridRun"];

/** `index` is the place of the task's cell in each column. */
export interface Row {
  task: string;
  index: number;
}

/** Row 0 is the heading. */
export interface Place {
  row: number;
  column: number;
}

const ROWS_A_LEAP = 15;

/** Where a key leads from a cell, if it is one that moves. */
export function moved(
  { row, column }: Place,
  { key, ctrlKey }: { key: string; ctrlKey: boolean },
  last: Place,
): Place | undefined {
  const moves: Record<string, Place> = {
    ArrowUp: { row: row - 1, column },
    ArrowDown: { row: row + 1, column },
    ArrowLeft: { row, column: column - 1 },
    ArrowRight: { row, column: column + 1 },
    PageUp: { row: row - ROWS_A_LEAP, column },
    PageDown: { row: row + ROWS_A_LEAP, column },
    Home: { row: ctrlKey ? 0 : row, column: 0 },
    End: { row: ctrlKey ? last.row : row, column: last.column },
  };
  const to = moves[key];
  return to && within(to, last);
}

export function within({ row, column }: Place, last: Place): Place {
  return { row: Math.max(0, Math.min(row, last.row)), column: Math.max(0, Math.min(column, last.column)) };
}
