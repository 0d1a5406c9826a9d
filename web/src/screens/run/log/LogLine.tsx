import { memo, type ReactNode } from "react";

import { type Span, spansOf, type Style } from "./ansi";
import classes from "./Log.module.css";

interface Props {
  start: number;
  text: string;
  /** What the line before has left on, as JSON, so that an unchanged line is not drawn again. */
  inherited: string;
  pattern?: RegExp;
  isCurrent: boolean;
}

export const LogLine = memo(function LogLine({ start, text, inherited, pattern, isCurrent }: Props) {
  const [spans] = spansOf(text, JSON.parse(inherited) as Style);
  return (
    <div className={classes.line} data-start={start} aria-current={isCurrent || undefined}>
      {marked(spans, pattern)}
    </div>
  );
});

/** A match may reach across several colours. */
function marked(spans: Span[], pattern: RegExp | undefined): ReactNode[] {
  const whole = spans.map(({ text }) => text).join("");
  // Where each match begins and ends, so an odd number of them behind us means that we are inside one.
  const borders = [...(pattern ? whole.matchAll(pattern) : [])].flatMap(({ 0: found, index }) => [
    index,
    index + found.length,
  ]);
  const parts: ReactNode[] = [];
  let [at, passed] = [0, 0];
  for (const { text, style } of spans) {
    const [end, className] = [at + text.length, classesOf(style)];
    while (at < end) {
      while (borders[passed] === at) passed += 1;
      const part = whole.slice(at, Math.min(end, borders[passed] ?? end));
      if (passed % 2) parts.push(<mark key={at}>{part}</mark>);
      else if (className)
        parts.push(
          <span key={at} className={className}>
            {part}
          </span>,
        );
      else parts.push(part);
      at += part.length;
    }
  }
  return parts;
}

function classesOf({ color, background, ...emphasis }: Style): string {
  const names = Object.entries(emphasis).flatMap(([name, isOn]) => (isOn ? [name] : []));
  if (background) names.push(background, "shaded");
  else if (color) names.push(color, "inked");
  return names.map((name) => classes[name]).join(" ");
}
