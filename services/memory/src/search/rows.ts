import { clip } from "@shoal/contracts";
import type { Citation, SearchRow } from "@shoal/contracts/memory/replies";
import { isoTime } from "@shoal/contracts/time";
import type { Db } from "@shoal/event-store";
import { sizeOf } from "../reading/budget.ts";
import { rangeOf } from "../reading/messages.ts";
import { readPage } from "../reading/retrieve.ts";
import { type Group, type ResultMode, scoreOf, threadIdOf } from "./groups.ts";
import { PASSAGE_CHARS, type Passage, passagesOf, type Ranked } from "./passages.ts";
import type { Hit } from "./ranking/rank.ts";

/** How many hits a row cites, and in how many characters. A compact row has a text of its own besides. */
const EVIDENCE = { compact: { hits: 2, chars: 40 }, labelled: { hits: 3, chars: PASSAGE_CHARS } };
const COMPACT_CHARS = 120;
const MAX_THREAD_IDS = 100;

/** A row for each group, unless it has been forgotten since the ranking. */
export async function rowsOf(
  db: Db,
  found: Ranked,
  groups: readonly Group[],
  mode: ResultMode,
): Promise<(SearchRow | undefined)[]> {
  const bestHits = groups.map(({ hits }) => hits[0]);
  const passages = await passagesOf(db, found, bestHits, mode === "chunks" ? PASSAGE_CHARS : COMPACT_CHARS);
  const rows = groups.map((group, at) => passages[at] && searchRowOf(passages[at], group));
  if (mode === "chunks") return rows;

  const limit = mode === "compact" ? EVIDENCE.compact : EVIDENCE.labelled;
  const cited = groups.flatMap(({ hits }) => hits.slice(0, limit.hits));
  const citations = new Map<Hit, Citation>();
  for (const [at, passage] of (await passagesOf(db, found, cited, limit.chars)).entries()) {
    const hit = cited[at] as Hit;
    if (passage)
      citations.set(hit, {
        id: passage.id,
        score: scoreOf(hit),
        chunk_index: passage.place,
        text: passage.text,
      });
  }
  return groups.map((group, at) => {
    const evidence = group.hits.flatMap((hit) => citations.get(hit) ?? []);
    return rows[at] && groupRow(rows[at], group, evidence, mode);
  });
}

/** Gives rows their conversations' messages, or the start of them, and drops the rows past `maxChars`. */
export async function withMessages(
  db: Db,
  { space, scope }: Ranked,
  rows: readonly SearchRow[],
  maxChars: number,
): Promise<SearchRow[]> {
  const filled: SearchRow[] = [];
  let room = maxChars;
  for (const row of rows) {
    if (room < 0) break;
    const range = await rangeOf(db, space, row.id, { asOf: scope.asOf ?? Number.MAX_SAFE_INTEGER });
    const page = range && (await readPage(db, space, { ...range, offset: 0 }, maxChars * 0.8 - sizeOf(row)));
    const conversation = {
      ...row.conversation,
      messages: page?.messages ?? [],
      ...(page?.next && { truncated: true as const }),
    };
    filled.push({ ...row, conversation });
    room -= sizeOf(conversation);
  }
  return filled;
}

function searchRowOf(passage: Passage, { hits: [hit], leader }: Group): SearchRow {
  const { id, place, time, text, role, name, kind, step, isCut, answer } = passage;
  const { source, timestamp, title, metadata } = passage.header;
  return {
    id,
    score: scoreOf(hit),
    author: passage.attribution?.author,
    visibility: passage.attribution?.visibility,
    chunk_index: place,
    text,
    role,
    name,
    kind,
    step,
    timestamp: isoTime(time).replace(".000Z", "Z"),
    truncated: isCut || undefined,
    answer: answer && { chunk_index: answer.place, text: answer.text },
    competes: hit.competes || undefined,
    conversation: { id, source, timestamp, title: title ?? undefined, metadata },
    conversation_score: scoreOf(leader),
    conversation_match_count: hit.matchCount,
  };
}

function groupRow(row: SearchRow, { hits }: Group, evidence: Citation[], mode: ResultMode): SearchRow {
  const counts = new Map(hits.map(({ entry, matchCount }) => [entry.id, matchCount]));
  const matching = [...counts.values()].reduce((sum, count) => sum + count);
  const grouped = { ...row, matching_chunks: matching, evidence_chunks: evidence, used_in_answer: false };
  if (mode === "compact") {
    const { tags, repo } = row.conversation.metadata;
    return { ...grouped, conversation: { ...row.conversation, metadata: { tags, repo } } };
  }
  const { title, source, timestamp } = row.conversation;
  const labelled = {
    ...grouped,
    chunk_index: 0,
    role: "",
    text: clip(title ?? `${source}, ${timestamp}`, PASSAGE_CHARS),
    name: undefined,
    kind: undefined,
    step: undefined,
    answer: undefined,
    truncated: undefined,
  };
  if (mode === "conversations") return labelled;
  return {
    ...labelled,
    thread_id: threadIdOf(hits[0].entry),
    thread_conversation_ids: [...counts.keys()].slice(0, MAX_THREAD_IDS),
    thread_conversation_count: counts.size,
    matching_conversations: counts.size,
  };
}
