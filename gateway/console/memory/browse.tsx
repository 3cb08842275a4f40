import type { InputOf } from "@shoal/contracts/registry";
import type { VNode } from "preact";
import { href, useParams } from "../data/params.ts";
import { useRead } from "../data/use-load.ts";
import { choices, ParamInput, ParamSelect } from "../ui/fields.tsx";
import { unfinishedWord } from "../ui/highlight.ts";
import { CursorPager } from "../ui/navigation.tsx";
import { Panel } from "../ui/parts.tsx";
import { Empty, List, Loaded } from "../ui/states.tsx";
import { Calendar } from "./calendar.tsx";
import { localTime, TIME_ZONE } from "./days.ts";
import { HitRow, MemoryRow } from "./rows.tsx";
import { useWhose, WhoseSelect } from "./sharing.tsx";

const PAGE_ROWS = 25;

type Filters = Omit<InputOf<"memory_list">, "order">;

export function Browse(): VNode {
  const { q = "", source, repo, kind, tag, since, until, project, cursor } = useParams().params;
  const narrowing = {
    ...useWhose(),
    source,
    repo,
    kind: kind as Filters["kind"],
    tags: tag ? [tag] : undefined,
  };
  const isNarrowed = Object.values(narrowing).some(Boolean);
  const isFiltered = isNarrowed || Boolean(since || until || project);
  const everything = { project_id: project, time_zone: TIME_ZONE };
  const all = useRead("memory", "memory_stats", everything);
  const scope = { ...narrowing, ...everything };
  const page = {
    ...narrowing,
    project_id: project,
    any_project: !project,
    date_from: localTime(since, "00:00"),
    date_to: localTime(until, "23:59:59.999"),
    cursor,
    limit: PAGE_ROWS,
  };
  const clear = isFiltered && <a href={`?${new URLSearchParams({ q })}`}>Clear filters</a>;

  return (
    <>
      <search class="filters">
        <ParamInput label="Search" name="q" type="search" placeholder="Words, a question or a “phrase”" />
        <ParamSelect label="Kind" name="kind" options={choices("Any", ["conversation", "note"])} />
        <ParamSelect
          label="Source"
          name="source"
          options={choices(
            "Any",
            all.data?.sources.map((row) => row.source),
          )}
        />
        <ParamSelect
          label="Repository"
          name="repo"
          options={choices(
            "Any",
            all.data?.repos.map((row) => row.repo),
          )}
        />
        <WhoseSelect />
        <ParamInput label="Tag" name="tag" placeholder="Any" />
        <ParamInput label="Project" name="project" placeholder="Any" />
        <div class="pair period">
          <ParamInput label="From" name="since" type="date" />
          <ParamInput label="To" name="until" type="date" />
        </div>
      </search>
      {q.trim() ? (
        <Panel
          title="Best matches"
          actions={clear || <a href={href("/search", { q })}>Also in records, thoughts and tasks</a>}
        >
          <Hits query={q} page={page} />
        </Panel>
      ) : (
        <>
          {isNarrowed ? <FilteredCalendar scope={scope} /> : <Calendar stats={all} />}
          <Panel title="Newest first" actions={clear}>
            <Newest page={page} isFiltered={isFiltered} />
          </Panel>
        </>
      )}
    </>
  );
}

function FilteredCalendar({ scope }: { scope: InputOf<"memory_stats"> }): VNode {
  return <Calendar stats={useRead("memory", "memory_stats", scope)} />;
}

function Hits({ query, page }: { query: string; page: Filters }): VNode {
  const none = <Empty title="No matches in memory">Try other words, or loosen the filters.</Empty>;
  return (
    <Loaded
      load={useRead("memory", "memory_search", {
        ...page,
        query,
        typing: unfinishedWord(query) !== undefined,
      })}
    >
      {({ results, cursor }) => (
        <>
          <List items={results} empty={none}>
            {(hit) => (
              <HitRow key={[hit.id, hit.chunk_index, hit.step?.index].join()} hit={hit} query={query} />
            )}
          </List>
          <CursorPager cursor={cursor} />
        </>
      )}
    </Loaded>
  );
}

function Newest({ page, isFiltered }: { page: Filters; isFiltered: boolean }): VNode {
  const none = isFiltered ? (
    <Empty title="Nothing matches these filters" />
  ) : (
    <Empty title="Memory is empty">
      <a href="/">Connect a client</a>, or <a href="/import">import a history</a>.
    </Empty>
  );
  return (
    <Loaded load={useRead("memory", "memory_list", page)}>
      {({ results, cursor }) => (
        <>
          <List items={results} empty={none}>
            {(row) => <MemoryRow key={row.id} row={row} />}
          </List>
          <CursorPager cursor={cursor} />
        </>
      )}
    </Loaded>
  );
}
