// A mysis acts with scopes of its own. Whoever could give it orders, or read what it saw, would have the use of
// them, so both take a token that holds those scopes itself.
import { type Caller, hasScope, type Refusal, refuse } from "@shoal/contracts";
import { COMMANDER, MYSIS_TOKEN_PREFIX, SHOAL, type WriterScopes } from "@shoal/contracts/swarm/events";
import { writerScopes } from "@shoal/contracts/swarm/scopes";
import type { Db } from "@shoal/event-store";
import { type SQL, sql } from "drizzle-orm";
import type { PgColumn } from "drizzle-orm/pg-core";
import type { Member } from "./member.ts";
import { scopesOfMembers } from "./queries.ts";

const ALL_UPSTREAMS = "upstream:*";

export const WITHHELD = "[Withheld: it passes between members with different scopes.]";

export function covers(scopes: WriterScopes | null, needed: readonly string[]): boolean {
  return !scopes || needed.every((scope) => hasScope({ scopes }, scope));
}

/** `covers`, for a column of `WriterScopes`. */
export function columnCovers(scopes: PgColumn | SQL, needed: readonly string[]): SQL {
  const ofServices = needed.filter((scope) => !scope.startsWith("upstream:"));
  return sql`(${scopes} is null or ${scopes} @> ${sql.param(needed)}::text[]
    or ${scopes} @> ${sql.param([...ofServices, ALL_UPSTREAMS])}::text[])`;
}

export function refuseUnlessCovered(
  { name, scopes: needed }: Member,
  scopes: WriterScopes,
): Refusal | undefined {
  const lacking = needed.filter((scope) => !covers(scopes, [scope]));
  if (lacking.length === 0) return undefined;
  return refuse(
    "forbidden",
    "insufficient_scope",
    `To give ${name} orders, or to read what it saw, a token needs the scopes that it was granted. This one lacks ${lacking.join(", ")}.`,
  );
}

/** Whose texts one caller may be shown. */
export class Clearance {
  static readonly #FULL = new Clearance(undefined, undefined);

  private constructor(
    /** The members whose words it may read, if not all. One that was erased is not among them. */
    private readonly readable: string[] | undefined,
    /** If the caller is a mysis: what a writer must have held for the mysis to be shown its text. */
    private readonly needed: readonly string[] | undefined,
  ) {}

  static async of(db: Db, caller: Caller): Promise<Clearance> {
    const scopes = writerScopes(caller);
    if (!scopes) return Clearance.#FULL;
    const members = await scopesOfMembers(db, caller.space);
    const self = members.find(({ id }) => caller.tokenId === MYSIS_TOKEN_PREFIX + id);
    const readable = members.filter((member) => member === self || covers(scopes, member.scopes));
    return new Clearance([COMMANDER, SHOAL.id, ...readable.map(({ id }) => id)], self?.scopes);
  }

  /** For looking at the board on a mysis's behalf. It reads nobody's words. */
  static ofMysis({ scopes }: Member): Clearance {
    return new Clearance([], scopes);
  }

  get isOfMysis(): boolean {
    return this.needed !== undefined;
  }

  mayRead(member: string): boolean {
    return this.readable?.includes(member) ?? true;
  }

  mayObey(scopes: WriterScopes): boolean {
    return covers(scopes, this.needed ?? []);
  }

  /** `mayRead`, as a condition on a column of members' ids. */
  readableIn(member: PgColumn | SQL): SQL | undefined {
    return this.readable && sql`${member} = any(${sql.param(this.readable)}::text[])`;
  }

  /** `mayObey`, as a condition. */
  obeyableIn(scopes: PgColumn | SQL): SQL | undefined {
    return this.needed && columnCovers(scopes, this.needed);
  }
}
