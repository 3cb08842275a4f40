import type { ConsolePage } from "@shoal/contracts/console";
import type { VNode } from "preact";
import { useLocation } from "preact-iso/router";
import { type Changes, href, useParams } from "../data/params.ts";
import { type Callable, useMay } from "../data/session.ts";
import type { Parent } from "./parts.tsx";

/** The `tab` parameter's choice among `tabs`. The first is the default. */
export function useTab<Tab extends string>(tabs: Record<Tab, unknown>): Tab {
  const { tab } = useParams().params;
  const names = Object.keys(tabs) as Tab[];
  return names.find((name) => name === tab) ?? (names[0] as Tab);
}

interface TabsProps {
  tabs: Record<string, { label: string; needs?: Callable }>;
  /** The parameters that hold for every tab. */
  keeps?: Changes;
}

export function Tabs({ tabs, keeps }: TabsProps): VNode {
  const path = useLocation().path as ConsolePage;
  const may = useMay();
  const current = useTab(tabs);
  return (
    <nav class="tabs" aria-label="Sections">
      {Object.entries(tabs)
        .filter(([, { needs }]) => may(needs))
        .map(([name, { label }]) => (
          <a
            key={name}
            href={href(path, { ...keeps, tab: name })}
            aria-current={name === current ? "page" : undefined}
          >
            {label}
          </a>
        ))}
    </nav>
  );
}

interface PagerProps extends Parent {
  /** Each link's label, and its URL if there is such a page. */
  links: Record<string, string | false | null | undefined>;
}

export function Pager({ links, children }: PagerProps): VNode | null {
  const shown = Object.entries(links).filter((link): link is [string, string] => Boolean(link[1]));
  if (shown.length === 0 && !children) return null;
  return (
    <div class="pager">
      <span class="quiet">{children}</span>
      <div class="row">
        {shown.map(([label, url]) => (
          <a key={label} class="button" href={url} onClick={focusStart}>
            {label}
          </a>
        ))}
      </div>
    </div>
  );
}

/** A keyboard goes on from the first row of the new page, and not from the link below its last. */
function focusStart({ currentTarget }: MouseEvent): void {
  (currentTarget as Element).closest<HTMLElement>(".loaded, main")?.focus({ preventScroll: true });
}

/** A cursor leads only forwards, so each page's URL is remembered under that of the next. */
const previousPages = new Map<string, string>();

export function CursorPager({ cursor }: { cursor: string | null }): VNode {
  const { params, hrefWith } = useParams();
  const [here, first] = [hrefWith({}), hrefWith({ cursor: undefined })];
  const Next = cursor && hrefWith({ cursor });
  // While the next page loads, its URL is open already, with this page's cursor still shown.
  if (Next && Next !== here && !previousPages.has(Next)) previousPages.set(Next, here);
  const Previous = params.cursor && previousPages.get(here);
  return <Pager links={{ First: params.cursor && Previous !== first && first, Previous, Next }} />;
}

interface OffsetProps extends Parent {
  offset: number;
  size: number;
  /** Where the next page starts, if there is one. */
  next: number | false | undefined;
  /** What else changes in the URL. */
  also?: Changes;
}

export function OffsetPager({ offset, size, next, also, children }: OffsetProps): VNode {
  const { hrefWith } = useParams();
  const Previous = offset > 0 && hrefWith({ ...also, offset: Math.max(0, offset - size) });
  return (
    <Pager links={{ Previous, Next: next ? hrefWith({ ...also, offset: next }) : undefined }}>
      {children}
    </Pager>
  );
}
