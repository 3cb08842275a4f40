import type { Caller } from "@shoal/contracts";
import type { SessionPage, ThinkingSession } from "@shoal/contracts/models/thinking";
import { type Db, isOneOf } from "@shoal/event-store";
import { and, desc, lt, sql } from "drizzle-orm";
import { type Paging, pageOf, readableBy } from "./queries.ts";
import { sessions, thoughts } from "./tables.ts";

/** Sessions are searched a few at a time, so that no statement holds the database for long. */
const SESSIONS_AT_A_TIME = 100;
/** A word in more thoughts than this is common: the newest sessions will soon fill a page. */
const MAX_OCCURRENCES = 2000;
const MAX_WORDS_LOOKED_UP = 4;
/** The trigram indexes serve a word that has three letters or digits in a row. */
const TRIGRAM = /[\p{L}\p{N}]{3}/u;

type Candidate = { position: number; match: ThinkingSession | null };

/** Done here because Postgres folds case by its locale, which may know only ASCII. */
export function fold(text: string): string {
  return text.normalize("NFKC").toLowerCase();
}

/** Matches parts of words, so it also serves scripts that put no spaces between them. Newest first. */
export async function searchSessions(
  db: Db,
  reader: Caller,
  { query, offset, limit }: Paging & { query: string },
): Promise<SessionPage> {
  const words = [...new Set(fold(query).match(/[^\s"]+/g) ?? [query])];
  const among = await sessionsOfRareWord(db, reader.space, words);
  const found: ThinkingSession[] = [];
  let before: number | undefined = Number.MAX_SAFE_INTEGER;
  while (before !== undefined && found.length <= offset + limit) {
    const batch = await searchBefore(db, reader, words, { before, among });
    found.push(...batch.flatMap(({ match }) => match ?? []));
    before = batch[SESSIONS_AT_A_TIME - 1]?.position;
  }
  return pageOf(found.slice(offset), limit);
}

/** The ids of the sessions that hold one of the words, from the indexes. Nothing if no word is rare. */
async function sessionsOfRareWord(db: Db, space: string, words: string[]): Promise<string[] | undefined> {
  const longestFirst = words.filter((word) => TRIGRAM.test(word)).sort((a, b) => b.length - a.length);
  for (const word of longestFirst.slice(0, MAX_WORDS_LOOKED_UP)) {
    const holdsWord = sql`space = ${space} and folded like ${`%${word.replace(/[\\%_]/g, "\\$&")}%`}`;
    const rows = await db.execute<{ id: string }>(sql`
      select session_id as id from ${sessions} where ${holdsWord}
      union all select session_id from ${thoughts} where ${holdsWord} limit ${MAX_OCCURRENCES}`);
    if (rows.length < MAX_OCCURRENCES) return [...new Set(rows.map(({ id }) => id))];
  }
  return undefined;
}

function searchBefore(
  db: Db,
  reader: Caller,
  words: string[],
  { before, among }: { before: number; among?: string[] },
): Promise<Candidate[]> {
  const batch = db
    .select()
    .from(sessions)
    .where(
      and(readableBy(reader), lt(sessions.position, before), among && isOneOf(sessions.sessionId, among)),
    )
    .orderBy(desc(sessions.position))
    .limit(SESSIONS_AT_A_TIME);
  // `order by` keeps each look-up on its key: one long chain would otherwise make a scan of all thoughts look cheap.
  return db.execute<Candidate>(sql`
    select position, case when not exists (
      select from unnest(${sql.param(words)}::text[]) word
      where strpos(s.folded, word) = 0 and (
        select true from ${thoughts} t
        where t.session_id = s.session_id and t.space = s.space and strpos(t.folded, word) > 0 order by t.step limit 1) is null
    ) then session end as match
    from ${batch} s order by position desc`);
}
