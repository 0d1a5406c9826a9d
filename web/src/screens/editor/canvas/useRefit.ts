import { useReactFlow } from "@xyflow/react";
import { type RefObject, useEffect } from "react";

/** In a graph with more, fitting would lose the user's place and still not show it all. */
const MOST_CARDS = 50;

/** Keeps a small graph in view when the board's width changes, as it does for the YAML. */
export function useRefit(board: RefObject<HTMLElement | null>): void {
  const { fitView, getNodes } = useReactFlow();
  useEffect(() => {
    const element = board.current;
    if (!element) return;
    let width = element.clientWidth;
    const observer = new ResizeObserver(() => {
      const { length } = getNodes();
      if (element.clientWidth !== width && length > 0 && length <= MOST_CARDS) void fitView({ maxZoom: 1 });
      width = element.clientWidth;
    });
    observer.observe(element);
    return () => observer.disconnect();
  }, [board, fitView, getNodes]);
}
