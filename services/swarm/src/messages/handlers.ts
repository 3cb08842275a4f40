import { busClient } from "@shoal/bus";
import {
  clipAsJson,
  failure,
  hasScope,
  type OutputOf,
  OWNER_PERSON,
  personOf,
  ShoalError,
  systemCaller,
} from "@shoal/contracts";
import type { Sender } from "@shoal/contracts/swarm/events";
import { MAX_MESSAGE_CHARS } from "@shoal/contracts/swarm/operations";
import { writerScopes } from "@shoal/contracts/swarm/scopes";
import { isoTime } from "@shoal/contracts/time";
import type { Call, HandlersOf } from "@shoal/service";
import type { SwarmContext } from "../context.ts";
import { Credentials, MAX_SEALED_MESSAGE_CHARS, masked, type Reveal, revealFor } from "../credentials.ts";
import { Clearance } from "../members/clearance.ts";
import { isCommander, personOfCommander, senderAsSeenBy } from "../members/commanders.ts";
import { unknownMember } from "../members/decide.ts";
import { isMysisToken } from "../members/identities.ts";
import { nameKey } from "../members/member.ts";
import { membersById } from "../members/queries.ts";
import { readMarkOf } from "../members/whole-swarm.ts";
import { readyFor, tasksById } from "../tasks/queries.ts";
import { type BoardTask, offerOf } from "../tasks/task.ts";
import { summaryOf } from "../tasks/view.ts";
import { firstWithin } from "../transcripts/entry.ts";
import { messagesBetween, type NamedEntry, readEntries } from "../transcripts/queries.ts";
import { TOPICS } from "../wakeups.ts";
import { acknowledge, broadcast, send } from "./commands.ts";
import type { OutgoingMessage } from "./decide.ts";

const PAGE_MESSAGES = 50;
const PAGE_CHARS = 36_000;
const READY_SHOWN = 5;
const RESULT_CHARS = 1000;

export function messageHandlers({
  store,
  bus,
  wakeups,
  identities,
  secret,
}: SwarmContext): HandlersOf<`swarm_${"send" | "broadcast" | "inbox" | "mark_read"}`> {
  /** A member has a message only once it asks for those after it, so a lost reply loses nothing. */
  async function startOfInbox(
    id: string,
    after: number | undefined,
    call: Call,
  ): Promise<number | undefined> {
    if (isCommander(id)) return after;
    const [member] = await membersById(store.db, call.space, [id]);
    const readThrough = member?.readThrough ?? 0;
    if (after !== undefined && after > readThrough)
      await store.execute(acknowledge, { id, through: after }, call);
    return after ?? readThrough;
  }

  async function commandersMark(
    space: string,
    id: string,
  ): Promise<{ read_through: number; unread: number }> {
    const { readThrough } = await readMarkOf(store.db, space, id);
    const later = { inbox: id, after: readThrough, through: Number.MAX_SAFE_INTEGER };
    return { read_through: readThrough, unread: (await messagesBetween(store.db, space, later)).count };
  }

  /** A commander has no row, so only the access service knows whether anyone would read that inbox. */
  async function requireKnownCommander(reference: string, { caller, space }: Call): Promise<void> {
    const name = personOfCommander(nameKey(reference), personOf(caller));
    if (name === undefined || name === OWNER_PERSON || name === caller.person) return;
    const { has_people } = await busClient(bus, systemCaller(space))("access_has_people", { name });
    if (!has_people) throw new ShoalError(unknownMember(reference).refused);
  }

  function messageOf(message: string, { space, caller }: Call, from: Sender): OutgoingMessage {
    return { from, text: new Credentials(secret, space).seal(message), scopes: writerScopes(caller) };
  }

  /** A notice is stored without its task's text. The reader is shown as much of that as it may see now. */
  async function withTasks(rows: NamedEntry[], space: string, clearance: Clearance): Promise<NamedEntry[]> {
    const tasks = await tasksById(
      store.db,
      space,
      rows.flatMap(({ details }) => details.task ?? []),
      clearance,
    );
    return rows.map((row) => {
      const task = tasks.find(({ id }) => id === row.details.task);
      if (!task) return row;
      const { title, result } = summaryOf(task, clearance, RESULT_CHARS);
      return { ...row, content: `${row.content}\nTitle: ${title}${result ? `\nResult: ${result}` : ""}` };
    });
  }

  return {
    swarm_send: identities.writing(async ({ mysis, message }, call, { by }) => {
      await requireKnownCommander(mysis, call);
      return store.execute(send, { mysis, ...messageOf(message, call, by) }, call);
    }),
    swarm_broadcast: identities.writing(({ message }, call, { by }) =>
      store.execute(broadcast, messageOf(message, call, by), call),
    ),

    async swarm_mark_read({ through, member_key }, call) {
      if (isMysisToken(call.caller)) throw hasNoInbox();
      const { by } = await identities.identify(call, member_key, true);
      await store.execute(acknowledge, { id: by.id, through }, call);
      return {};
    },

    async swarm_inbox({ member_key, wait_seconds: seconds, ...input }, call) {
      const { space, signal, caller } = call;
      if (isMysisToken(caller)) throw hasNoInbox();
      const { by, role } = await identities.identify(call, member_key, hasScope(caller, "swarm:write"));
      const { id } = by;
      const after = await startOfInbox(id, input.after, call);
      const clearance = await Clearance.of(store.db, caller);
      const range = {
        inbox: id,
        clearance,
        after,
        limit: PAGE_MESSAGES + 1,
        maxChars: MAX_SEALED_MESSAGE_CHARS,
      };
      const watchesBoard = seconds > 0 && role !== "commander";
      const topics = [TOPICS.inbox(space, id), ...(watchesBoard ? [TOPICS.board(space)] : [])];
      const readyNow = async (): Promise<BoardTask[]> =>
        watchesBoard ? readyFor(store.db, space, by.name, { clearance }) : [];
      // Only a task that becomes ready ends the wait. Otherwise nobody could wait for a reply beside a full board.
      const known = new Set((await readyNow()).map(offerOf));
      let [rows, ready]: [NamedEntry[], BoardTask[]] = [[], []];
      await wakeups.waitFor({ topics, seconds, signal }, async () => {
        [rows, ready] = await Promise.all([readEntries(store.db, space, range), readyNow()]);
        return [...rows, ...ready.filter((task) => !known.has(offerOf(task)))];
      });
      const reveal = revealFor(call, secret);
      const views = (await withTasks(rows.slice(0, PAGE_MESSAGES), space, clearance)).map((row) =>
        viewOf(row, reveal, personOf(caller)),
      );
      const messages = firstWithin(views, PAGE_CHARS);
      const more = after !== undefined && rows.length > messages.length;
      if (after === undefined) messages.reverse();
      const shown = ready.slice(0, READY_SHOWN).map((task) => ({ id: task.id, title: masked(task.title) }));
      return {
        messages,
        ready: shown.length > 0 ? shown : undefined,
        after: messages.at(-1)?.position ?? after ?? 0,
        more,
        ...(isCommander(id) && (await commandersMark(space, id))),
      };
    },
  };
}

function hasNoInbox(): Error {
  return failure("forbidden", "hosted", "A mysis gets its messages as prompts.");
}

function viewOf(entry: NamedEntry, reveal: Reveal, reader: string): OutputOf<"swarm_inbox">["messages"][0] {
  const { position, at, member, name, cut, details } = entry;
  const content = reveal(entry.content);
  // Only a mysis's answer can be longer than a message may be.
  const text = clipAsJson(content, MAX_MESSAGE_CHARS);
  return {
    position,
    from: details.from ? senderAsSeenBy(reader, details.from) : { id: member, name },
    text: cut || text !== content ? `${text}\n[Cut. zoea_search_messages finds the rest.]` : text,
    broadcast: details.broadcast || undefined,
    at: isoTime(at),
  };
}
