import { type Caller, failure, personOf, ShoalError } from "@shoal/contracts";
import { COMMANDER, MYSIS_TOKEN_PREFIX } from "@shoal/contracts/swarm/events";
import type { EntryView, Hit } from "@shoal/contracts/swarm/operations";
import { writerScopes } from "@shoal/contracts/swarm/scopes";
import { isoTime } from "@shoal/contracts/time";
import type { HandlersOf } from "@shoal/service";
import type { SwarmContext } from "../context.ts";
import { masked, type Reveal, revealFor } from "../credentials.ts";
import { anothersMember, Clearance, refuseUnlessCovered } from "../members/clearance.ts";
import { commanderOf } from "../members/commanders.ts";
import { unknownMember } from "../members/decide.ts";
import { isCommanderToken } from "../members/identities.ts";
import { isMysis, nameKey } from "../members/member.ts";
import { membersById, membersNamed } from "../members/queries.ts";
import { TOPICS } from "../wakeups.ts";
import { firstWithin } from "./entry.ts";
import { type NamedEntry, readEntries } from "./queries.ts";
import { searchBroadcasts, searchTranscript } from "./search.ts";

const KINDS = ["message", "reply", "result", "state"] as const;
const MAX_PAGE_CHARS = 1_000_000;

export function transcriptHandlers({
  store: { db },
  // A search is planned for its own text, which decides whether an index serves it.
  database: { adHocFor },
  wakeups,
  identities,
  secret,
}: SwarmContext): HandlersOf<`swarm_${"transcript" | "search" | "search_broadcasts"}`> {
  async function readableId(reference: string, caller: Caller): Promise<string> {
    if (nameKey(reference) === COMMANDER) {
      if (isCommanderToken(caller)) return commanderOf(personOf(caller)).id;
      throw failure("forbidden", "commander_only", "Only the commander reads the commander's messages.");
    }
    const [member] = await membersNamed(db, caller.space, [reference]);
    if (!member) throw new ShoalError(unknownMember(reference).refused);
    if (member.person !== personOf(caller)) throw new ShoalError(anothersMember(member).refused);
    const refusal = !isSelf(member.id, caller) && refuseUnlessCovered(member, writerScopes(caller));
    if (refusal) throw new ShoalError(refusal.refused);
    return member.id;
  }

  return {
    async swarm_transcript(
      { mysis, after, before, limit, wait_seconds: seconds },
      { space, signal, caller },
    ) {
      const member = mysis && (await readableId(mysis, caller));
      const [known] = member ? await membersById(db, space, [member]) : [];
      // What a mysis says is in its replies. An outside member speaks only by messages.
      const withSent = known && !isMysis(known);
      const maxChars = Math.floor(MAX_PAGE_CHARS / limit);
      const clearance = await Clearance.of(db, caller);
      const except = isCommanderToken(caller) ? undefined : commanderOf(personOf(caller)).id;
      const range = {
        member,
        withSent,
        except,
        clearance,
        kinds: KINDS,
        after,
        before,
        limit: limit + 1,
        maxChars,
      };
      const rows = await wakeups.waitFor({ topics: [TOPICS.log(space)], seconds, signal }, () =>
        readEntries(db, space, range),
      );
      const page = firstWithin(rows.slice(0, limit).map(viewOf), 2 * MAX_PAGE_CHARS);
      return { entries: after === undefined ? page.reverse() : page, more: rows.length > page.length };
    },

    swarm_search: identities.reading(async (input, call) => {
      requireQuery(input);
      const member = await readableId(input.mysis, call.caller);
      // A mysis searches its own transcript for what has left its context.
      const isOwn = isSelf(member, call.caller);
      const hits = await searchTranscript(
        adHocFor(call),
        call.space,
        member,
        input,
        isOwn ? "self" : await Clearance.of(db, call.caller),
      );
      return { hits: hitsAs(isOwn ? revealFor(call, secret) : masked, hits) };
    }),

    swarm_search_broadcasts: identities.reading(async (input, call) => {
      const { space, caller } = call;
      requireQuery(input);
      return {
        hits: hitsAs(
          masked,
          await searchBroadcasts(adHocFor(call), space, input, await Clearance.of(db, caller)),
        ),
      };
    }),
  };
}

function isSelf(member: string, { tokenId }: Caller): boolean {
  return tokenId === MYSIS_TOKEN_PREFIX + member;
}

function requireQuery({ query }: { query: string }): void {
  if (!query) throw failure("invalid", "empty_query", "query cannot be empty");
}

function hitsAs(reveal: Reveal, hits: Hit[]): Hit[] {
  return hits.map((hit) => ({
    ...hit,
    content: reveal(hit.content),
    reasoning: hit.reasoning && reveal(hit.reasoning),
  }));
}

function viewOf({
  position,
  at,
  member,
  name,
  kind,
  content,
  cut,
  reasoning,
  details,
}: NamedEntry): EntryView {
  return {
    position,
    at: isoTime(at),
    mysis: { id: member, name },
    kind: kind as EntryView["kind"],
    content: masked(content),
    cut: cut || undefined,
    from: details.from,
    broadcast: details.broadcast || undefined,
    reasoning: reasoning === null ? undefined : masked(reasoning),
    tool_calls: details.toolCalls?.map(({ id, name, arguments: args }) => ({
      id,
      name,
      arguments: masked(args),
    })),
    tool: details.tool,
    is_error: details.isError || undefined,
  };
}
