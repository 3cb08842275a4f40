import { useLayoutEffect } from "preact/hooks";
import { useLocation } from "preact-iso/router";

/** The parameters that say which page of a view is open. Any other only filters it, or turns its pages. */
const PLACE_PARAMS = ["tab", "id", "model", "task", "path"];
const PAGING_PARAMS = ["cursor", "offset", "from", "after", "member"];
/** A page that has not grown back to its height by then has lost rows. */
const RESTORE_MS = 5000;

interface Visit {
  url: string;
  place: string;
  paging: string;
  title: string;
  scrollY: number;
}

/** This tab's history since the console was loaded. Each entry of the browser's holds its index here. */
const visits: Visit[] = [];
let current = history.state?.index ?? 0;

/** Changes when the user goes to another page, and not when they filter or turn the one that is open. */
export function usePlace(): string {
  const { path, query } = useLocation();
  return JSON.stringify([path, ...PLACE_PARAMS.map((name) => query[name])]);
}

/** Records each navigation. A new page starts at its top, and one that is returned to where it was left. */
export function useHistory(): void {
  const location = useLocation();
  const { url, query, wasPush } = location as typeof location & { wasPush: boolean };
  const place = usePlace();
  const paging = JSON.stringify(PAGING_PARAMS.map((name) => query[name]));

  useLayoutEffect(() => {
    history.scrollRestoration = "manual";
    const left = visits[current];
    // The router clears the state of an entry that it adds or replaces, so only an old entry has one.
    const isReturn = history.state !== null;
    if (isReturn) current = history.state.index;
    else if (wasPush) visits.length = ++current;
    history.replaceState({ index: current }, "");

    const isSamePage = left?.place === place && left.paging === paging;
    const top = isReturn ? (visits[current]?.scrollY ?? 0) : isSamePage ? scrollY : 0;
    const visit = { url, place, paging, title: left?.title ?? "", scrollY: top };
    visits[current] = visit;
    return keepScroll(visit);
  }, [url]);
}

/** Scrolls to where the visit was left as soon as the page has loaded that far, and from then on follows the user. */
function keepScroll(visit: Visit): () => void {
  const ended = new AbortController();
  const { signal } = ended;
  const growth = new ResizeObserver(restore);
  const deadline = setTimeout(follow, RESTORE_MS);

  function restore(): void {
    scrollTo(0, visit.scrollY);
    if (Math.abs(scrollY - visit.scrollY) < 1) follow();
  }
  function follow(): void {
    growth.disconnect();
    clearTimeout(deadline);
    addEventListener("scroll", record, { signal, passive: true });
  }
  function record(): void {
    visit.scrollY = scrollY;
  }

  for (const input of ["wheel", "pointerdown", "keydown"])
    addEventListener(input, follow, { signal, passive: true });
  // A scroll is reported with the next frame, which a click that leaves the page may come before.
  addEventListener("click", record, { signal, capture: true });
  growth.observe(document.body);
  restore();
  return () => {
    ended.abort();
    growth.disconnect();
    clearTimeout(deadline);
  };
}

export function nameVisit(title: string): void {
  document.title = `${title} · Shoal`;
  const visit = visits[current];
  if (visit) visit.title = title;
}

/** The page that led to the open one, as it was left, and how many steps back it lies. */
export function referrer(): (Pick<Visit, "url" | "title"> & { steps: number }) | undefined {
  const place = visits[current]?.place;
  for (let index = current - 1, visit = visits[index]; visit; visit = visits[--index])
    if (visit.place !== place) return { url: visit.url, title: visit.title, steps: current - index };
}
