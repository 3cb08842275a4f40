import { randomUUID } from "node:crypto";
import { busClient } from "@shoal/bus";
import {
  type Caller,
  failure,
  hasScope,
  type OutputOf,
  personOf,
  requireScope,
  ShoalError,
  systemCaller,
} from "@shoal/contracts";
import { MYSIS_TOKEN_PREFIX, type Sender, type SwarmEvent } from "@shoal/contracts/swarm/events";
import type { Call, ServiceContext } from "@shoal/service";
import { Signer } from "@shoal/service/signing";
import { systemOrigin } from "../events.ts";
import { commanderOf } from "./commanders.ts";
import { admitGuest, join, leave, see } from "./commands.ts";
import { guestOf } from "./decide.ts";
import { guestIdOf, isPresent, nameKey, senderOf } from "./member.ts";
import { holdersOfName, membersById, outsidersSilentSince } from "./queries.ts";

/** Activity is recorded, and silent members are looked for, once in this share of `silenceSeconds`. */
const PRECISION = 1 / 10;
const PERSON_MARK = /\(([a-z\d][\w.@-]{0,63})\)$/;

/**
 * A guest is a token that gave no key and has no say over the whole board: a client's, or that of a commander who is
 * no admin. Many sessions may share it, as they may the commander.
 */
export type Role = "commander" | "guest" | "outside" | "mysis";

export interface Identity {
  by: Sender;
  role: Role;
  unread: number;
}

type Handler<Input, Output> = (input: Input, call: Call) => Promise<Output>;
type MemberHandler<Input, Output> = (input: Input, call: Call, identity: Identity) => Promise<Output>;

export function isMysisToken({ tokenId }: Caller): boolean {
  return tokenId.startsWith(MYSIS_TOKEN_PREFIX);
}

/** The token of a person themselves, and not of one of their clients. */
export function isCommanderToken(caller: Caller): boolean {
  return hasScope(caller, commanderScope(caller));
}

export function requireCommander(caller: Caller): void {
  requireScope(caller, commanderScope(caller));
}

function commanderScope({ person }: Caller): string {
  return person === undefined ? "admin" : "tokens";
}

/** Says who a caller is in the swarm. Nobody can name themselves: it goes by the token and the member key. */
export class Identities {
  readonly #keys: Signer<string>;
  readonly #silenceMs: number;

  constructor(private readonly service: ServiceContext<SwarmEvent>) {
    this.#keys = new Signer(service.secret, "member key");
    this.#silenceMs = service.config.swarm.silenceSeconds * 1000;
    service.every(this.#silenceMs * PRECISION, () => this.removeSilentMembers());
  }

  async join(name: string, call: Call): Promise<OutputOf<"swarm_join">> {
    if (isMysisToken(call.caller))
      throw failure("forbidden", "already_member", "A mysis is a member already.");
    await this.requireUnmarked(name, call);
    const { store, config } = this.service;
    const newcomer = {
      id: randomUUID(),
      name,
      tokenId: call.actor,
      person: call.caller.person,
      maxMyses: config.swarm.maxMyses,
    };
    const { id, keyNumber, unread } = await store.execute(join, newcomer, call);
    return {
      id,
      member_key: this.#keys.sign(keyNumber ? `${id} ${keyNumber}` : id),
      unread: unread || undefined,
    };
  }

  /** Shoal calls a person's client `codex (ana)`. Another's member of that name would pass for it, and get its mail. */
  async requireUnmarked(name: string, { caller, space }: Call): Promise<void> {
    const [, person] = PERSON_MARK.exec(nameKey(name.normalize("NFKC"))) ?? [];
    if (person === undefined || person === caller.person) return;
    const call = busClient(this.service.bus, systemCaller(space));
    if ((await call("access_has_people", { name: person })).has_people)
      throw failure(
        "conflict",
        "name_taken",
        `Names that end in (${person}) are that person's. Choose another.`,
      );
  }

  /** Gives a read's handler the caller's identity, and tells the caller of its unread mail. */
  reading<Input extends { member_key?: string }, Output extends object>(
    handler: MemberHandler<Input, Output>,
  ): Handler<Input, Output> {
    return this.serve(handler, false);
  }

  /** The same for a write, which may be answered, and so gives a guest its inbox. */
  writing<Input extends { member_key?: string }, Output extends object>(
    handler: MemberHandler<Input, Output>,
  ): Handler<Input, Output> {
    return this.serve(handler, true);
  }

  /** A key counts as a sign of life, which brings back a member that has left. */
  async identify(call: Call, key: string | undefined, admitsGuest: boolean): Promise<Identity> {
    const { caller } = call;
    if (isMysisToken(caller))
      return {
        by: { id: caller.tokenId.slice(MYSIS_TOKEN_PREFIX.length), name: caller.name },
        role: "mysis",
        unread: 0,
      };
    if (key) return this.memberWith(key, call);
    if (isCommanderToken(caller))
      return {
        by: commanderOf(personOf(caller)),
        role: hasScope(caller, "admin") ? "commander" : "guest",
        unread: 0,
      };
    return this.guest(call, admitsGuest);
  }

  private serve<Input extends { member_key?: string }, Output extends object>(
    handler: MemberHandler<Input, Output>,
    admitsGuest: boolean,
  ): Handler<Input, Output> {
    return async (input, call) => {
      const identity = await this.identify(call, input.member_key, admitsGuest);
      const { unread } = identity;
      if (unread === 0) return handler(input, call, identity);
      try {
        return { ...(await handler(input, call, identity)), unread };
      } catch (error) {
        if (!(error instanceof ShoalError)) throw error;
        throw new ShoalError({ ...error.problem, details: { ...error.problem.details, unread } });
      }
    };
  }

  private async memberWith(key: string, { caller, space, actor, traceId }: Call): Promise<Identity> {
    const { store, config } = this.service;
    const [id = "", keyNumber = 0] = this.#keys.verify(key)?.split(" ") ?? [];
    const [member] = await membersById(store.db, space, [id]);
    if (member?.tokenId !== caller.tokenId || member.state === "deleted")
      throw failure(
        "forbidden",
        "invalid_member_key",
        "This member_key is not valid. Get one from zoea_join.",
      );
    if (member.keyNumber !== Number(keyNumber))
      throw failure(
        "forbidden",
        "retired_member_key",
        `This member_key is not valid any more, since someone has joined as ${member.name} again. If that was you, use the newer key. If not, join under another name.`,
      );
    if (!isPresent(member) || Date.now() - member.activeAt > this.#silenceMs * PRECISION)
      await store.execute(see, { id, maxMyses: config.swarm.maxMyses }, { space, actor, traceId });
    return { by: senderOf(member), role: "outside", unread: member.unread };
  }

  private async guest({ caller, space, actor, traceId }: Call, admit: boolean): Promise<Identity> {
    const { store } = this.service;
    const { tokenId, person } = caller;
    const name = person ? `${caller.name} (${person})` : caller.name;
    const [known] = await membersById(store.db, space, [guestIdOf(tokenId)]);
    if (known?.state === "guest") return { by: senderOf(known), role: "guest", unread: known.unread };
    const by = admit
      ? await store.execute(admitGuest, { tokenId, name, person }, { space, actor, traceId })
      : guestOf(tokenId, name, await holdersOfName(store.db, space, name));
    return { by, role: "guest", unread: 0 };
  }

  private async removeSilentMembers(): Promise<void> {
    const { store } = this.service;
    const silentSince = Date.now() - this.#silenceMs * (1 + PRECISION);
    for (const { space, id } of await outsidersSilentSince(store.db, silentSince))
      await store.execute(leave, { id, silentSince }, systemOrigin(space));
  }
}
