import { OWNER_PERSON } from "@shoal/contracts";
import type { CurrentSession } from "@shoal/contracts/models/events";
import type { Command, Db } from "@shoal/event-store";
import { sql } from "drizzle-orm";
import type { Chain } from "./chain.ts";
import { erase, resume, type Target, type ThinkingEvent, type ThinkingState, think } from "./decide.ts";
import { branches, currentSessions, sessions, thoughts } from "./tables.ts";

// Each lookup is a subquery of its own, so that it stays an index probe whatever the statistics say.
async function loadStates(tx: Db, space: string, targets: readonly Target[]): Promise<ThinkingState[]> {
  const wanted = targets.map(({ client, sessionId, numbers, author = OWNER_PERSON, anyAuthor }, turn) => ({
    turn,
    reader: anyAuthor ? undefined : author,
    client,
    sessionId,
    numbers,
  }));
  const rows = await tx.execute<{ current: CurrentSession | null; chain: Chain | null }>(sql`
    select current, (
      select json_build_object(
        'session', session,
        'numbering', numbering,
        'branches', array(
          select branch from ${branches} b where b.session_id = s.session_id and b.space = s.space
          order by (branch ->> 'firstStep')::int),
        'referred', array(
          select json_build_object('id', t.id, 'thoughtNumber', number)
          from unnest(numbers) number,
            lateral (
              select id from ${thoughts}
              where number_key = s.session_id || ':' || number and space = s.space order by step) t))
      from ${sessions} s where s.session_id = coalesce("sessionId", current ->> 'sessionId') and s.space = ${space}
        and s.author = coalesce(reader, s.author)) as chain
    from (
      select *, (
        select json_build_object('sessionId', session_id, 'finished', finished)
        from ${currentSessions} own where own.client = wanted.client and space = ${space}) as current
      from json_to_recordset(${JSON.stringify(wanted)}::json) as wanted(turn int, reader text, client text, "sessionId" text, numbers int[])
      order by turn) placed
    order by turn`);
  return rows.map(({ current, chain }) => ({ current: current ?? undefined, chain: chain ?? undefined }));
}

/** Two clients may share one session without naming it. They write to one stream, so the store still orders them. */
function thinkingCommand<Input extends Target, Result>(
  decide: Command<Input, ThinkingState, ThinkingEvent, Result>["decide"],
): Command<Input, ThinkingState, ThinkingEvent, Result> {
  return {
    keys: ({ client, sessionId }) => [client, sessionId].filter((key) => key !== undefined),
    load: loadStates,
    decide,
  };
}

export const recordThought = thinkingCommand(think);
export const resumeSession = thinkingCommand(resume);
export const eraseSession = thinkingCommand(erase);
