import { MAX_SEARCH_ROWS } from "@shoal/contracts/memory/limits";
import type { RecallKind } from "@shoal/contracts/memory/recall";
import type { VNode } from "preact";
import { useParams } from "../data/params.ts";
import { type Callable, useMay } from "../data/session.ts";
import { useRead } from "../data/use-load.ts";
import { TIME_ZONE } from "../memory/days.ts";
import { RepoSelect } from "../repositories/select.tsx";
import { ParamInput } from "../ui/fields.tsx";
import { unfinishedWord } from "../ui/highlight.ts";
import { May } from "../ui/may.tsx";
import { Page } from "../ui/parts.tsx";
import { Empty, List, Loaded } from "../ui/states.tsx";
import { Result } from "./result.tsx";

const FIRST_ROWS = 20;

const KINDS: Record<RecallKind, { label: string; needs: Callable; hasRepo: boolean }> = {
  conversation: { label: "Messages", needs: "memory_search", hasRepo: true },
  step: { label: "Steps", needs: "memory_search", hasRepo: true },
  note: { label: "Notes", needs: "memory_search", hasRepo: true },
  record: { label: "Records", needs: "query", hasRepo: false },
  thought: { label: "Thoughts", needs: "think_list", hasRepo: false },
  task: { label: "Tasks", needs: "swarm_list_tasks", hasRepo: true },
};

export function SearchView(): VNode {
  const { params, hrefWith } = useParams();
  const may = useMay();
  const { q = "", repo } = params;
  const offered = Object.entries(KINDS).filter(([, { needs, hasRepo }]) => may(needs) && (hasRepo || !repo));
  const kind = offered.find(([name]) => name === params.kind)?.[0] as RecallKind | undefined;
  return (
    <Page title="Search">
      <search class="stack" onKeyDown={moveFocus}>
        <div class="filters">
          <ParamInput
            label="Search everything"
            name="q"
            type="search"
            placeholder="Words, a question or a “phrase”"
            autofocus={!q}
          />
        </div>
        <div class="narrowing">
          <nav class="tabs" aria-label="Kinds">
            {[[undefined, { label: "All" }] as const, ...offered].map(([name, { label }]) => (
              <a
                key={label}
                href={hrefWith({ kind: name })}
                aria-current={name === kind ? "page" : undefined}
              >
                {label}
              </a>
            ))}
          </nav>
          <May call="memory_stats">
            <RepoSelect />
          </May>
        </div>
        <div class="panel">
          {q.trim() ? (
            <Results query={q} kind={kind} repo={repo} />
          ) : (
            <Empty title="Search all that your clients said, did and noted">
              <kbd>/</kbd> or <kbd>Ctrl K</kbd> comes here from any view. <kbd>↓</kbd> and <kbd>↑</kbd> go
              through the results.
            </Empty>
          )}
        </div>
      </search>
    </Page>
  );
}

function Results({ query, kind, repo }: { query: string; kind?: RecallKind; repo?: string }): VNode {
  const { params, go } = useParams();
  // It names its query, so that the next one starts with few rows again.
  const limit = params.more === query ? MAX_SEARCH_ROWS : FIRST_ROWS;
  const typing = unfinishedWord(query) !== undefined;
  const request = { query, kind, repo, limit, typing, any_project: true, time_zone: TIME_ZONE };
  const none = (
    <Empty title="Nothing matches">Try other words{(kind || repo) && ", or search all of it"}.</Empty>
  );
  function showMore(): void {
    // The button goes, so a keyboard goes on from the last row that is there.
    document.querySelector<HTMLElement>("search li:last-child > a.item")?.focus({ preventScroll: true });
    go({ more: query }, { replace: true });
  }
  return (
    <Loaded load={useRead("memory", "recall", request)}>
      {({ results, warnings = [] }) => (
        <>
          {warnings.map((warning) => (
            <p key={warning} class="notice warn">
              {warning}
            </p>
          ))}
          <List items={results} empty={none}>
            {(row) => (
              <Result key={[row.workspace, row.id, row.place, row.step].join()} row={row} query={query} />
            )}
          </List>
          {results.length === FIRST_ROWS && limit === FIRST_ROWS && (
            <div class="pager">
              <button type="button" onClick={showMore}>
                Show more
              </button>
            </div>
          )}
        </>
      )}
    </Loaded>
  );
}

/** The arrow keys go from the search box through the results, and back. */
function moveFocus(press: KeyboardEvent): void {
  const by = { ArrowDown: 1, ArrowUp: -1 }[press.key];
  const stops = [...(press.currentTarget as Element).querySelectorAll<HTMLElement>("input, a.item")];
  const place = stops.indexOf(press.target as HTMLElement);
  if (!by || place < 0 || press.isComposing) return;
  press.preventDefault();
  stops[place + by]?.focus();
}
