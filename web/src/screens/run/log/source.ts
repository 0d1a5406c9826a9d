import { send } from "@/api/client";

import type { Piece } from "./bytes";

/** One attempt's log. Without more in its query, it gives all of it. */
export function logUrl(run: number, task: string, attempt: number): string {
  return `/api/v1/runs/${run}/log?${new URLSearchParams({ task, attempt: String(attempt) })}`;
}

export async function readPiece(
  url: string,
  start: number,
  length: number,
  signal: AbortSignal,
): Promise<Piece> {
  const response = await send(`${url}&offset=${start}&length=${length}`, { signal });
  return { start, bytes: new Uint8Array(await response.arrayBuffer()) };
}
