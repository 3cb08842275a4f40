import type { RefObject } from "preact";
import { useEffect, useRef } from "preact/hooks";

const PASSAGE = { marks: 12, px: 100 };

/** Brings the best passage of the element that gets this ref into view, if it is a search's hit. */
export function useScrollToHit<Hit extends Element>(isHit: boolean): RefObject<Hit | null> {
  const element = useRef<Hit>(null);
  useEffect(() => {
    if (isHit && element.current) bestPassage(element.current).scrollIntoView({ block: "center" });
  }, [isHit]);
  return element;
}

/** The mark that begins the most different marked words within a few lines. */
function bestPassage(hit: Element): Element {
  const marks = [...hit.querySelectorAll("mark")].map((mark) => ({
    mark,
    word: mark.textContent?.toLowerCase(),
    top: mark.getBoundingClientRect().top,
  }));
  let best = { start: hit, words: 0 };
  for (const [place, { mark, top }] of marks.entries()) {
    const near = marks.slice(place, place + PASSAGE.marks).filter((next) => next.top - top < PASSAGE.px);
    const words = new Set(near.map(({ word }) => word)).size;
    if (words > best.words) best = { start: mark, words };
  }
  return best.start;
}
