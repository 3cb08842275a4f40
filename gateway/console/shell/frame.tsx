import type { ConsolePage } from "@shoal/contracts/console";
import type { VNode } from "preact";
import { useErrorBoundary, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useLocation } from "preact-iso/router";
import { problemOf } from "../data/api.ts";
import { type Connection, useFeed } from "../data/feed.ts";
import { useHistory, usePlace } from "../data/history.ts";
import { type Callable, type Me, NOT_ALLOWED, signOut, useMay } from "../data/session.ts";
import { DropTarget } from "../import/drop.tsx";
import { ImportView } from "../import/view.tsx";
import { MemoryView } from "../memory/view.tsx";
import { NotesView } from "../notes/view.tsx";
import { PeopleView } from "../people/view.tsx";
import { QueryView } from "../query/view.tsx";
import { RepositoriesView } from "../repositories/view.tsx";
import { useSearchShortcut } from "../search/shortcut.ts";
import { SearchView } from "../search/view.tsx";
import { StartView } from "../start/view.tsx";
import { InboxCount, InboxView } from "../swarm/inbox.tsx";
import { SwarmView } from "../swarm/view.tsx";
import { SystemView } from "../system/view.tsx";
import { ThinkingView } from "../thinking/view.tsx";
import { Trouble } from "../ui/states.tsx";

interface Destination {
  label: string;
  needs?: Callable;
  View(): VNode;
  /** Shown beside the label. */
  Count?(): VNode | null;
  icon: string;
}

const VIEWS: Record<ConsolePage, Destination> = {
  "/": { label: "Start", View: StartView, icon: "M3 9l7-6 7 6v8h-5v-5H8v5H3z" },
  "/search": {
    label: "Search",
    View: SearchView,
    icon: "M14 9A5 5 0 1 1 4 9a5 5 0 0 1 10 0zM12.7 12.7L17 17",
  },
  "/inbox": {
    label: "Inbox",
    needs: "swarm_approve",
    View: InboxView,
    Count: InboxCount,
    icon: "M3 11l2.5-7h9l2.5 7v5H3zM3 11h4l1 2h4l1-2h4",
  },
  "/memory": {
    label: "Memory",
    needs: "memory_list",
    View: MemoryView,
    icon: "M3 4h14v10H9l-4 3v-3H3zM7 7.5h6M7 10.5h4",
  },
  "/notes": {
    label: "Notes",
    needs: "memory_notes",
    View: NotesView,
    icon: "M4 3h12v9l-5 5H4zM16 12h-5v5M7 7h6",
  },
  "/repos": {
    label: "Repositories",
    needs: "memory_stats",
    View: RepositoriesView,
    icon: "M3 4h5l2 2h7v10H3z",
  },
  "/query": {
    label: "Query",
    needs: "query",
    View: QueryView,
    icon: "M3 4h14v12H3zM3 8h14M3 12h14M8 4v12",
  },
  "/thinking": {
    label: "Thinking",
    needs: "think_list",
    View: ThinkingView,
    icon: "M4 3h4v4H4zM4 13h4v4H4zM12 8h4v4h-4zM6 7v6M6 10h6",
  },
  "/swarm": {
    label: "Swarm",
    needs: "swarm_status",
    View: SwarmView,
    icon: "M4 3l3 2.5L4 8M13 7.5l3 2.5-3 2.5M4 12l3 2.5L4 17M9 7.5l3 2.5-3 2.5",
  },
  "/import": {
    label: "Import",
    needs: "memory_import",
    View: ImportView,
    icon: "M10 3v9M6.5 8.5L10 12l3.5-3.5M3 13v4h14v-4",
  },
  "/people": {
    label: "People",
    needs: "access_token_list",
    View: PeopleView,
    icon: "M10.5 6.5a3 3 0 1 1-6 0 3 3 0 0 1 6 0zM2 17c0-6 11-6 11 0M13 4c3 .5 3 4.5 0 5M15.5 13c1.5.7 2.5 2 2.5 4",
  },
  "/system": {
    label: "System",
    needs: "upstream_list",
    View: SystemView,
    icon: "M3 4h14v5H3zM3 11h14v5H3zM6 6.5h1M6 13.5h1",
  },
};

const CONNECTIONS: Record<Connection, string> = { connecting: "Connecting", live: "Live", lost: "Offline" };

export function Frame({ me }: { me: Me }): VNode {
  const { path } = useLocation();
  const connection = useFeed();
  const may = useMay();
  const { View, needs } = VIEWS[path as ConsolePage] ?? VIEWS["/"];
  const main = useRef<HTMLElement>(null);
  const place = usePlace();
  // A phone has room for one row of views.
  const [showsAll, setShowsAll] = useState(false);
  const firstPlace = useRef<string | undefined>(place);

  // As after a real navigation, a keyboard and a screen reader start at the top of the new view.
  useLayoutEffect(() => {
    const start = main.current?.querySelector<HTMLElement>("[autofocus]") ?? main.current;
    if (firstPlace.current !== place) start?.focus({ preventScroll: true });
    firstPlace.current = undefined;
    setShowsAll(false);
  }, [place]);
  useHistory();
  useSearchShortcut();

  return (
    <div class="frame">
      <header class="sidebar">
        <button type="button" class="skip" onClick={() => main.current?.focus()}>
          Skip to content
        </button>
        <span class="brand">
          <img src="/console/icon.svg" alt="" width={24} height={24} />
          Shoal
        </span>
        <nav aria-label="Views">
          <button type="button" class="more" aria-expanded={showsAll} onClick={() => setShowsAll(!showsAll)}>
            <svg viewBox="0 0 20 20" aria-hidden="true">
              <path d={showsAll ? "M5 8l5 5 5-5" : "M5 12l5-5 5 5"} />
            </svg>
            More
          </button>
          {Object.entries(VIEWS)
            .filter(([, view]) => may(view.needs))
            .map(([page, { label, icon, Count }]) => (
              <a key={page} href={page} aria-current={page === path ? "page" : undefined}>
                <svg viewBox="0 0 20 20" aria-hidden="true">
                  <path d={icon} />
                </svg>
                {label}
                {Count && <Count />}
                {page === "/search" && <kbd title="Press / or Ctrl+K">/</kbd>}
              </a>
            ))}
        </nav>
        <div class="account">
          <span class={`state ${connection}`} role="status">
            {CONNECTIONS[connection]}
          </span>
          <span class="who">
            {me.person ?? me.name} · {me.space}
          </span>
          <button type="button" class="plain" onClick={signOut}>
            Sign out
          </button>
        </div>
      </header>
      <main ref={main} tabIndex={-1}>
        {connection === "lost" && <p class="notice warn">The connection to Shoal is lost. Trying again…</p>}
        {may(needs) ? <Contained key={place} View={View} /> : <Trouble problem={NOT_ALLOWED.problem} />}
      </main>
      {may("memory_import") && <DropTarget />}
    </div>
  );
}

/** A fault in one view leaves the way to the others open. */
function Contained({ View }: { View(): VNode }): VNode {
  const [error] = useErrorBoundary();
  return error ? <Trouble problem={problemOf(error)} /> : <View />;
}
