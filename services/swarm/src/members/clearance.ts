// A mysis acts with scopes of its own. Whoever could give it orders, or read what it saw, would have the use of
// them, so both take a token that holds those scopes itself, and that belongs to the person for whom it acts.
import { type Caller, hasScope, OWNER_PERSON, personOf, type Refusal, refuse } from "@shoal/contracts";
import { COMMANDER, MYSIS_TOKEN_PREFIX, SHOAL, type WriterScopes } from "@shoal/contracts/swarm/events";
import { heldScopes, isPersonScope, personScope, writerOf } from "@shoal/contracts/swarm/scopes";
import type { Db } from "@shoal/event-store";
import { type SQL, sql } from "drizzle-orm";
import type { PgColumn } from "drizzle-orm/pg-core";
import { isCommander } from "./commanders.ts";
import { type Member, needsOf } from "./member.ts";
import { scopesOfMembers } from "./queries.ts";

const ALL_UPSTREAMS = "upstream:*";

export const WITHHELD = "[Withheld: it passes between members with different scopes.]";

export function covers(scopes: WriterScopes | null, needed: readonly string[]): boolean {
  return needed.every((scope) =>
    isPersonScope(scope) ? scope === personScope(writerOf(scopes)) : !scopes || hasScope({ scopes }, scope),
  );
}

/** `covers`, for a column of `WriterScopes`. */
export function columnCovers(scopes: PgColumn | SQL, needs: readonly string[]): SQL {
  const needed = needs.filter((scope) => !isPersonScope(scope));
  const ofServices = needed.filter((scope) => !scope.startsWith("upstream:"));
  return sql`(${scopes} is null or ${scopes} @> ${sql.param(needed)}::text[]
    or ${scopes} @> ${sql.param([...ofServices, ALL_UPSTREAMS])}::text[]) and ${isWrittenBy(scopes, writerOf(needs))}`;
}

/** `writerOf`, as a condition on a column of `WriterScopes`. The person is the last of them. */
export function isWrittenBy(scopes: PgColumn | SQL, person: string): SQL {
  const last = sql`coalesce(${scopes}[cardinality(${scopes})], '')`;
  return person === OWNER_PERSON
    ? sql`not starts_with(${last}, ${personScope("")})`
    : sql`${last} = ${personScope(person)}`;
}

export function refuseUnlessCovered(member: Member, scopes: WriterScopes): Refusal | undefined {
  const { name } = member;
  const lacking = needsOf(member).filter((scope) => !covers(scopes, [scope]));
  if (lacking.length === 0) return undefined;
  if (lacking.some(isPersonScope)) return anothersMember(member);
  return refuse(
    "forbidden",
    "insufficient_scope",
    `To give ${name} orders, or to read what it saw, a token needs the scopes that it was granted. This one lacks ${lacking.join(", ")}.`,
  );
}

export function anothersMember({ name, person }: Member): Refusal {
  return refuse(
    "forbidden",
    "other_person",
    `${name} acts for ${person}. Only they command it, and read what it saw.`,
  );
}

/** Whose texts one caller may be shown. */
export class Clearance {
  static readonly #FULL = new Clearance(OWNER_PERSON, undefined, undefined);

  private constructor(
    readonly person: string,
    /** The members whose words it may read, if not all. One that was erased is not among them. */
    private readonly readable: string[] | undefined,
    /** If the caller is a mysis: what a writer must have held for the mysis to be shown its text. */
    private readonly needed: readonly string[] | undefined,
  ) {}

  static async of(db: Db, caller: Caller): Promise<Clearance> {
    const [person, scopes] = [personOf(caller), heldScopes(caller)];
    if (!scopes)
      return person === OWNER_PERSON ? Clearance.#FULL : new Clearance(person, undefined, undefined);
    const members = await scopesOfMembers(db, caller.space);
    const self = members.find(({ id }) => caller.tokenId === MYSIS_TOKEN_PREFIX + id);
    const readable = members.filter((member) => member === self || covers(scopes, member.scopes));
    return new Clearance(
      person,
      [SHOAL.id, ...readable.map(({ id }) => id)],
      self && [...self.scopes, personScope(person)],
    );
  }

  /** For looking at the board on a mysis's behalf. It reads no member's words. */
  static ofMysis(mysis: Member): Clearance {
    return new Clearance(mysis.person, [], needsOf(mysis));
  }

  get isOfMysis(): boolean {
    return this.needed !== undefined;
  }

  mayRead(member: string): boolean {
    return isCommander(member) || (this.readable?.includes(member) ?? true);
  }

  mayObey(scopes: WriterScopes): boolean {
    return covers(scopes, this.needed ?? []);
  }

  /** `mayRead`, as a condition on a column of members' ids. */
  readableIn(member: PgColumn | SQL): SQL | undefined {
    return (
      this.readable &&
      sql`(${member} = any(${sql.param(this.readable)}::text[]) or split_part(${member}, ':', 1) = ${COMMANDER})`
    );
  }

  /** `mayObey`, as a condition. */
  obeyableIn(scopes: PgColumn | SQL): SQL | undefined {
    return this.needed && columnCovers(scopes, this.needed);
  }
}
