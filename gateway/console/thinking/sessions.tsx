import type { ThinkingSession } from "@shoal/contracts/models/thinking";
import type { VNode } from "preact";
import { call } from "../data/api.ts";
import { href, placeIn, useParams } from "../data/params.ts";
import { useLoad } from "../data/use-load.ts";
import { ParamInput } from "../ui/fields.tsx";
import { caption, counted } from "../ui/format.ts";
import { OffsetPager } from "../ui/navigation.tsx";
import { Badge, Panel, Tags, Time } from "../ui/parts.tsx";
import { Empty, List, Loaded } from "../ui/states.tsx";

const PAGE_ROWS = 25;

export function Sessions(): VNode {
  const { params } = useParams();
  const query = params.q?.trim();
  const offset = placeIn(params.offset) ?? 0;
  const page = { offset, limit: PAGE_ROWS };
  const load = useLoad(
    (signal) =>
      query ? call("think_search", { ...page, query }, { signal }) : call("think_list", page, { signal }),
    [query, offset],
    ["models"],
  );
  return (
    <>
      <search class="filters">
        <ParamInput
          label="Search"
          name="q"
          type="search"
          placeholder="Words of a title, a tag or a thought"
        />
      </search>
      <Panel title="Most recent first">
        <Loaded load={load}>
          {({ sessions, count, hasMore }) => (
            <>
              {query && count === 0 ? <Empty title="No matches" /> : <SessionList sessions={sessions} />}
              <OffsetPager offset={offset} size={PAGE_ROWS} next={hasMore && offset + count} />
            </>
          )}
        </Loaded>
      </Panel>
    </>
  );
}

export function SessionList({ sessions }: { sessions: ThinkingSession[] }): VNode {
  const none = (
    <Empty title="No chains of thought yet">
      Ask a client to work through a problem with the <code>think</code> tool.
    </Empty>
  );
  return (
    <List items={sessions} empty={none}>
      {(session) => (
        <li key={session.id}>
          <a class="item" href={href("/thinking", { id: session.id })}>
            <strong>{session.title}</strong>
            <Time at={session.updatedAt} />
            <AboutSession session={session} />
          </a>
        </li>
      )}
    </List>
  );
}

export function AboutSession({ session }: { session: ThinkingSession }): VNode {
  const { thoughtCount, branchCount, closed, tags } = session;
  return (
    <span class="meta">
      {caption(
        counted(thoughtCount, "thought"),
        branchCount > 0 && counted(branchCount, "branch", "branches"),
      )}
      {!closed && <Badge tone="accent">open</Badge>}
      <Tags tags={tags} />
    </span>
  );
}
