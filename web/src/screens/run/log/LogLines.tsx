import { useEffect, useLayoutEffect, useMemo, useRef } from "react";

import { PLAIN, spansOf } from "./ansi";
import { linesOf, type Piece } from "./bytes";
import classes from "./Log.module.css";
import { LogLine } from "./LogLine";
import type { LogReader, View } from "./reader";

/** How near to an edge of what is held the next page is read, in pixels. */
const AHEAD = 1200;
const SLACK = 4;

interface Props {
  label: string;
  reader: LogReader;
  view: View;
  piece: Piece;
  pattern?: RegExp;
  /** A byte of the line to point out. */
  current?: number;
  /** Told the first byte in sight. */
  onPosition: (offset: number) => void;
}

export function LogLines({ label, reader, view, piece, pattern, current = -1, onPosition }: Props) {
  const box = useRef<HTMLDivElement>(null);
  /** The line at the top, which must stay in place when lines come or go above it. */
  const anchor = useRef<{ line: HTMLElement; top: number }>(undefined);
  const reached = useRef(view.target);
  const lastTop = useRef(0);
  const lines = useMemo(() => styled(piece), [piece]);

  function look(scroller: HTMLElement) {
    const line = firstLine(scroller, (line) => line.offsetTop >= scroller.scrollTop);
    anchor.current = line && { line, top: line.offsetTop };
    lastTop.current = scroller.scrollTop;
    if (line) onPosition(startOf(line));
    if (reader.view().follows) return;
    if (scroller.scrollTop < AHEAD) reader.readEarlier();
    if (below(scroller) < AHEAD) reader.readLater();
  }

  useLayoutEffect(() => {
    const [scroller, target] = [box.current, view.target];
    if (!scroller) return;
    if (view.follows) scroller.scrollTop = scroller.scrollHeight;
    else if (target && target !== reached.current) {
      const line = firstLine(scroller, (line) => startOf(line) >= target.offset);
      scroller.scrollTop = (line?.offsetTop ?? scroller.scrollHeight) - scroller.clientHeight / 3;
    } else if (anchor.current?.line.isConnected && anchor.current.line.offsetTop !== anchor.current.top)
      scroller.scrollTop += anchor.current.line.offsetTop - anchor.current.top;
    reached.current = target;
    look(scroller);
    // eslint-disable-next-line react-hooks/exhaustive-deps -- only what moves the lines
  }, [piece, view.follows, view.target]);

  useEffect(() => {
    const scroller = box.current;
    if (!scroller) return;
    const observer = new ResizeObserver(() => {
      if (reader.view().follows) scroller.scrollTop = scroller.scrollHeight;
    });
    observer.observe(scroller);
    return () => observer.disconnect();
  }, [reader]);

  function onScroll(scroller: HTMLElement) {
    const [moved, isAtEnd] = [scroller.scrollTop - lastTop.current, below(scroller) <= SLACK];
    if (moved < 0 && !isAtEnd) reader.unfollow();
    else if (moved > 0 && isAtEnd && view.reachesEnd && !view.follows) reader.follow();
    look(scroller);
  }

  return (
    <div
      ref={box}
      role="log"
      aria-label={label}
      aria-live="off"
      tabIndex={0}
      className={classes.lines}
      onScroll={({ currentTarget }) => onScroll(currentTarget)}
      onKeyDown={(event) => {
        if (event.key !== "Home" && event.key !== "End") return;
        event.preventDefault();
        if (event.key === "Home") reader.jump(0);
        else reader.follow();
      }}
    >
      {lines.map(({ end, ...line }) => (
        <LogLine
          key={line.start}
          {...line}
          pattern={pattern}
          isCurrent={line.start <= current && current < end}
        />
      ))}
    </div>
  );
}

function styled(piece: Piece) {
  let style = PLAIN;
  return linesOf(piece).map((line) => {
    const inherited = JSON.stringify(style);
    style = spansOf(line.text, style)[1];
    return { ...line, inherited };
  });
}

const startOf = (line: HTMLElement) => Number(line.dataset.start);
const below = (scroller: HTMLElement) => scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight;

function firstLine(scroller: HTMLElement, test: (line: HTMLElement) => boolean): HTMLElement | undefined {
  return ([...scroller.children] as HTMLElement[]).find(test);
}
