import { MAX_SEARCH_ROWS } from "@shoal/contracts/memory/limits";
import type { Request } from "../types.ts";
import type { IndexEntry } from "./index/reader.ts";
import type { Hit } from "./ranking/rank.ts";

export type ResultMode = Request<"search">["result_mode"];

/** What one row stands for: a message, a conversation or a thread. */
export interface Group {
  /** The best first. */
  hits: [Hit, ...Hit[]];
  /** The best hit in the conversation of `hits[0]`. */
  leader: Hit;
}

/** From 0 to 1, and lower is better. */
export function scoreOf(hit: Hit): number {
  return Number((1 / (1 + hit.standing)).toPrecision(4));
}

export function threadIdOf({ thread, id }: IndexEntry): string {
  return thread ?? `conversation:${id}`;
}

export function groupHits(hits: readonly Hit[], mode: ResultMode): Group[] {
  const groups = new Map<unknown, Group>();
  const leaders = new Map<IndexEntry, Hit>();
  for (const hit of hits) {
    const key = mode === "chunks" ? hit : mode === "threads" ? threadIdOf(hit.entry) : hit.entry;
    const group = groups.get(key);
    if (group) group.hits.push(hit);
    if (group || groups.size === MAX_SEARCH_ROWS) continue;
    const leader = leaders.get(hit.entry) ?? hit;
    leaders.set(hit.entry, leader);
    groups.set(key, { hits: [hit], leader });
  }
  return [...groups.values()];
}
