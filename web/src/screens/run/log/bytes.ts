// A log is addressed by bytes: counting its lines would mean reading all of it.

export const NEWLINE = 10;

/** A stretch of a log. */
export interface Piece {
  start: number;
  bytes: Uint8Array;
}

export interface Line {
  start: number;
  end: number;
  text: string;
}

export interface Size {
  bytes: number;
  lines: number;
}

export const NOTHING: Piece = { start: 0, bytes: new Uint8Array() };

const decoder = new TextDecoder();

export const textOf = (piece: Piece) => decoder.decode(piece.bytes);
export const endOf = (piece: Piece) => piece.start + piece.bytes.length;

export function slice({ start, bytes }: Piece, from: number, to?: number): Piece {
  return { start: start + from, bytes: bytes.subarray(from, to) };
}

export function append(piece: Piece, more: Uint8Array): Piece {
  const bytes = new Uint8Array(piece.bytes.length + more.length);
  bytes.set(piece.bytes);
  bytes.set(more, piece.bytes.length);
  return { start: piece.start, bytes };
}

/** As much of the beginning as fits, in whole lines unless the first is too long. */
export function head(piece: Piece, most: Size): Piece {
  let end = 0;
  for (let lines = 0; lines < most.lines && end < piece.bytes.length; lines += 1) {
    const next = piece.bytes.indexOf(NEWLINE, end) + 1 || piece.bytes.length;
    if (next > most.bytes) return slice(piece, 0, end > most.bytes / 2 ? end : most.bytes);
    end = next;
  }
  return slice(piece, 0, end);
}

/** As much of the end as fits, in whole lines unless the last is too long. */
export function tail(piece: Piece, most: Size): Piece {
  const earliest = piece.bytes.length - most.bytes;
  let start = piece.bytes.length;
  for (let lines = 0; lines < most.lines && start > 0; lines += 1) {
    const next = start < 2 ? 0 : piece.bytes.lastIndexOf(NEWLINE, start - 2) + 1;
    if (next < earliest) return slice(piece, start - earliest < most.bytes / 2 ? start : earliest);
    start = next;
  }
  return slice(piece, start);
}

/** Of a line that redraws itself, as a progress bar does, only the last drawing is kept. */
export function linesOf(piece: Piece): Line[] {
  const lines: Line[] = [];
  let from = 0;
  for (const text of textOf(piece).split("\n")) {
    if (from === piece.bytes.length) break;
    const to = piece.bytes.indexOf(NEWLINE, from) + 1 || piece.bytes.length;
    const drawn = text.includes("\r") ? (text.split("\r").findLast(Boolean) ?? "") : text;
    lines.push({ start: piece.start + from, end: piece.start + to, text: drawn });
    from = to;
  }
  return lines;
}
