import type { Hit } from "@shoal/contracts/swarm/operations";
import { isoTime } from "@shoal/contracts/time";
import type { Db } from "@shoal/event-store";
import { and, type SQL, sql } from "drizzle-orm";
import { type Clearance, isWrittenBy } from "../members/clearance.ts";
import { broadcasts, entries, SEARCHED, withoutSeals } from "./tables.ts";

export interface Search {
  query: string;
  limit: number;
}

/** The hits of one search share this much text, so that they all fit in a reply over MCP. */
const SHARED_CHARS = 26_000;
const LEAD_CHARS = 60;
const ROLES = { message: "user", reply: "assistant", result: "tool" } as const;
const SOURCES = { message: "direct", reply: "llm", result: "tool" } as const;

type Row = {
  kind: keyof typeof ROLES;
  content: string;
  reasoning: string | null;
  at: number;
  broadcast: boolean;
};

/** Matches the text in any case. Postgres's own folding depends on the locale that the database was made with. */
function patternFor(query: string): string {
  return Array.from(query, (character) => {
    const forms = new Set([character, character.toLowerCase(), character.toUpperCase()]);
    const single = [...forms].filter((form) => [...form].length === 1);
    return single.length > 1 ? `[${single.join("")}]` : character.replace(/[\\^$.*+?()[\]{}|]/, "\\$&");
  }).join("");
}

/**
 * The trigram indexes serve a query with three letters or digits in a row. For any other Postgres would read a whole
 * index, which `is true` prevents: it then walks back from the newest entry, and such a short text is soon found.
 */
function matches(text: SQL, query: string): SQL {
  const test = sql`${withoutSeals(text)} ~ ${patternFor(query)}`;
  return /[\p{L}\p{N}]{3}/u.test(query) ? test : sql`(${test}) is true`;
}

/** `reader` is `self` for a mysis that searches its own transcript: it sees all of it, and its seals. */
export function searchTranscript(
  db: Db,
  space: string,
  member: string,
  { query, limit, in: part }: Search & { in: "messages" | "reasoning" },
  reader: Clearance | "self",
): Promise<Hit[]> {
  const seen = (text: SQL): SQL => (reader === "self" ? text : withoutSeals(text));
  const wanted = and(
    sql`space = ${space} and member = ${member} and ${SEARCHED}`,
    part === "messages"
      ? matches(sql`content`, query)
      : sql`reasoning is not null and ${matches(sql`reasoning`, query)}`,
    reader === "self" ? undefined : reader.readableIn(sql`coalesce(details->'from'->>'id', member)`),
  );
  const found = sql`
    select position, at, kind, ${seen(sql`content`)} as content,
      ${part === "messages" ? sql`null::text` : seen(sql`reasoning`)} as reasoning,
      details->>'broadcast' = 'true' as broadcast
    from ${entries} where ${wanted}`;
  return newest(db, found, patternFor(query), limit);
}

export function searchBroadcasts(
  db: Db,
  space: string,
  { query, limit }: Search,
  reader: Clearance,
): Promise<Hit[]> {
  const wanted = and(
    sql`space = ${space}`,
    matches(sql`content`, query),
    reader.readableIn(broadcasts.sender),
    isWrittenBy(broadcasts.scopes, reader.person),
    reader.obeyableIn(broadcasts.scopes),
  );
  const found = sql`
    select max(position) as position, max(at) as at, 'message' as kind, ${withoutSeals(sql`content`)} as content,
      null as reasoning, true as broadcast
    from ${broadcasts} where ${wanted} group by broadcasts.content`;
  return newest(db, found, patternFor(query), limit);
}

/** The newest of the rows found, oldest first. Of a long text, only the part around the match is read. */
async function newest(db: Db, found: SQL, pattern: string, limit: number): Promise<Hit[]> {
  const around = (text: SQL): SQL => sql`
    case when length(${text}) <= share then ${text}
    else '…' || substr(${text}, greatest(1, regexp_instr(${text}, ${pattern}) - ${LEAD_CHARS}), share) || '…' end`;
  const rows = await db.execute<Row>(sql`
    with hits as (${found} order by position desc limit ${limit})
    select at, kind, broadcast, ${around(sql`content`)} as content, ${around(sql`reasoning`)} as reasoning
    from hits, (select (${SHARED_CHARS} / greatest(1, count(*) + count(reasoning)))::int as share from hits) shares
    order by position`);
  return rows.map(({ kind, content, reasoning, at, broadcast }) => ({
    role: ROLES[kind],
    source: broadcast ? "broadcast" : SOURCES[kind],
    content,
    reasoning: reasoning ?? undefined,
    at: isoTime(at),
  }));
}
