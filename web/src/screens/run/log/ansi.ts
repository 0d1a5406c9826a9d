// Reads a terminal's escape sequences. Colours and emphasis become the names of classes, and the rest is dropped.

export interface Style {
  color?: string;
  background?: string;
  bold?: boolean;
  faint?: boolean;
  italic?: boolean;
  underline?: boolean;
}

export interface Span {
  text: string;
  style: Style;
}

export const PLAIN: Style = {};

// eslint-disable-next-line no-control-regex
const ESCAPE = /\x1b(?:\[([0-?]*)[ -/]*([@-~])|\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~])/g;
/** In the order of their numbers, whose bits stand for red, green and blue. */
const COLORS = ["black", "red", "green", "yellow", "blue", "magenta", "cyan", "white"];
const SWITCHES: Record<number, Style> = {
  1: { bold: true },
  2: { faint: true },
  3: { italic: true },
  4: { underline: true },
  22: { bold: false, faint: false },
  23: { italic: false },
  24: { underline: false },
  39: { color: undefined },
  49: { background: undefined },
};

export function withoutEscapes(text: string): string {
  return text.replace(ESCAPE, "");
}

/** The pieces of a line that begins in `style`, and the style in which the next one begins. */
export function spansOf(line: string, style: Style): [Span[], Style] {
  const spans: Span[] = [];
  let from = 0;
  for (const { 0: sequence, 1: codes = "", 2: command, index } of line.matchAll(ESCAPE)) {
    if (index > from) spans.push({ text: line.slice(from, index), style });
    if (command === "m") style = restyle(style, codes.replace("::", ":").split(/[;:]/).map(Number));
    from = index + sequence.length;
  }
  if (from < line.length) spans.push({ text: line.slice(from), style });
  return [spans, style];
}

function restyle(style: Style, codes: number[]): Style {
  for (let code = codes.shift(); code !== undefined; code = codes.shift()) {
    const [tens, unit] = [Math.floor(code / 10), code % 10];
    const part = tens === 3 || tens === 9 ? "color" : tens === 4 || tens === 10 ? "background" : undefined;
    if (code === 0) style = PLAIN;
    else if (!part || unit === 9) style = { ...style, ...SWITCHES[code] };
    else style = { ...style, [part]: unit === 8 ? extendedColor(codes) : COLORS[unit] };
  }
  return style;
}

/** Takes one of 256 colours, or a true colour, off `codes`. The nearest of the eight is readable in both themes. */
function extendedColor(codes: number[]): string | undefined {
  if (codes.shift() === 2) return nearest(codes.splice(0, 3));
  const number = codes.shift() ?? 0;
  if (number < 16) return COLORS[number % 8];
  if (number >= 232) return "black";
  return nearest([36, 6, 1].map((step) => Math.floor((number - 16) / step) % 6));
}

function nearest(channels: number[]): string | undefined {
  const half = Math.max(...channels) / 2;
  return COLORS[channels.reduce((bits, channel, bit) => (channel > half ? bits | (1 << bit) : bits), 0)];
}
