import type { Budget } from "@shoal/contracts/swarm/events";
import { type Db, fieldsOf, statement } from "@shoal/event-store";
import { and, eq, isNotNull, lt, sql } from "drizzle-orm";
import { FoldedTable } from "../fold.ts";
import { evolve, isPresent, type Member, nameKey } from "./member.ts";
import { members, swarms } from "./tables.ts";

// Written as in the partial indexes, and not as parameters, so that a prepared plan can use them.
const PRESENT = sql`state not in ('left', 'deleted', 'guest')`;
export const RUNNING = sql`${members.state} = 'running'`;

export const memberRows = new FoldedTable<Member>(members, evolve);

const named = statement<[space: string, keys: string[]]>(
  (space, keys) => sql`
    select ${fieldsOf(members)} from ${members}
    where space = ${space} and (id = any(${keys}) or name_key = any(${keys})) order by position`,
);

const spending = statement<[space: string]>(
  (space) => sql`
    select coalesce(sum(turns), 0)::bigint as turns, coalesce(sum(tokens), 0)::bigint as tokens
    from (select shared_turns, shared_tokens from ${members} where space = ${space}
      union all select erased_turns, erased_tokens from ${swarms} where space = ${space}) spent (turns, tokens)`,
);

/** The members that hold a place, in order of creation. */
export async function roster(db: Db, space: string): Promise<Member[]> {
  return db
    .select()
    .from(members)
    .where(and(eq(members.space, space), PRESENT))
    .orderBy(members.position);
}

/** Those that have a budget to renew: the myses, and the deleted ones whose spending still counts. */
export async function spenders(db: Db, space: string): Promise<Member[]> {
  return db
    .select()
    .from(members)
    .where(
      and(
        eq(members.space, space),
        isNotNull(members.settings),
        sql`(${PRESENT} or shared_turns + shared_tokens > 0)`,
      ),
    )
    .orderBy(members.position);
}

/** Every space in which a mysis rests. */
export async function spacesWithIdleMyses(db: Db): Promise<string[]> {
  const rows = await db
    .selectDistinct({ space: members.space })
    .from(members)
    .where(sql`${PRESENT} and state = 'idle'`);
  return rows.map(({ space }) => space);
}

export async function membersById(
  db: Db,
  space: string,
  ids: readonly string[],
): Promise<(Member | undefined)[]> {
  const rows = ids.length > 0 ? await memberRows.byId(db, space, ids) : [];
  return ids.map((id) => rows.find((row) => row.id === id));
}

/** Of every member that is not erased. */
export async function scopesOfMembers(db: Db, space: string): Promise<Pick<Member, "id" | "scopes">[]> {
  return db.select({ id: members.id, scopes: members.scopes }).from(members).where(eq(members.space, space));
}

/** For each id or name: the member with that id, else the present one of that name, else the first that still has it, else the last that had it. */
export async function membersNamed(
  db: Db,
  space: string,
  references: readonly string[],
): Promise<(Member | undefined)[]> {
  const keys = references.map(nameKey);
  const rows = (await db.execute(named(space, keys))) as unknown as Member[];
  return keys.map((key) => {
    const namesakes = rows.filter((row) => row.nameKey === key);
    return (
      rows.find(({ id }) => id === key) ??
      namesakes.find(isPresent) ??
      namesakes.find(({ state }) => state !== "deleted") ??
      namesakes.at(-1)
    );
  });
}

/** Who has this name or id. Only a deletion frees a name. */
export async function holdersOfName(db: Db, space: string, name: string): Promise<Member[]> {
  const rows = (await db.execute(named(space, [nameKey(name)]))) as unknown as Member[];
  return rows.filter(({ state }) => state !== "deleted");
}

export async function spentBySwarm(db: Db, space: string): Promise<Budget> {
  const [spent] = await db.execute(spending(space));
  return spent as unknown as Budget;
}

/** In every space. */
export async function outsidersSilentSince(db: Db, time: number): Promise<{ space: string; id: string }[]> {
  return db
    .select({ space: members.space, id: members.id })
    .from(members)
    .where(and(RUNNING, isNotNull(members.tokenId), lt(members.activeAt, time)));
}
