import { type OutputOf, OWNER_PERSON } from "@shoal/contracts";
import type { Db } from "@shoal/event-store";
import { and, count, eq, isNull, or, type SQL, sql } from "drizzle-orm";
import { heads } from "../schema.ts";
import type { NamedToken } from "./decide.ts";
import { tokens } from "./tables.ts";

type Found = NonNullable<OutputOf<"access_lookup">["found"]>;
type Row = typeof tokens.$inferSelect;

/** Everyone's, unless a person is named. */
export async function listTokens(db: Db, space: string, person?: string): Promise<Row[]> {
  return db
    .select()
    .from(tokens)
    .where(and(eq(tokens.space, space), person === undefined ? undefined : heldBy(person)))
    .orderBy(sql`${tokens.person} nulls first`, tokens.name);
}

export async function countTokens(db: Db, space: string): Promise<number> {
  const [row] = await db.select({ count: count() }).from(tokens).where(eq(tokens.space, space));
  return row?.count ?? 0;
}

export function findTokens(db: Db, space: string, nameOrId: string): Promise<NamedToken[]> {
  return namedTokens(db, space, or(eq(tokens.name, nameOrId), eq(tokens.id, nameOrId)));
}

export function tokensOf(db: Db, space: string, person: string): Promise<NamedToken[]> {
  return namedTokens(db, space, heldBy(person));
}

async function namedTokens(db: Db, space: string, condition: SQL | undefined): Promise<NamedToken[]> {
  const rows = await db
    .select({ id: tokens.id, name: tokens.name, person: tokens.person })
    .from(tokens)
    .where(and(eq(tokens.space, space), condition));
  return rows.map(({ id, name, person }) => ({ id, name, person: person ?? undefined }));
}

export function heldBy(person: string): SQL {
  return person === OWNER_PERSON ? isNull(tokens.person) : eq(tokens.person, person);
}

/** One statement, so that the token is known to have been live at that position. */
export async function lookUp(db: Db, hash: string): Promise<Found | undefined> {
  const [row] = await db
    .select({ token: tokens, position: heads.position })
    .from(tokens)
    .innerJoin(heads, eq(heads.space, tokens.space))
    .where(eq(tokens.hash, hash));
  return row && { position: row.position, caller: callerOf(row.token) };
}

export function callerOf({
  space,
  id,
  name,
  person,
  scopes,
  tools,
  expiresAt,
  callsPerSecond,
}: Row): Found["caller"] {
  return {
    space,
    tokenId: id,
    name,
    person: person ?? undefined,
    scopes,
    tools: tools ?? undefined,
    expiresAt: expiresAt ?? undefined,
    callsPerSecond: callsPerSecond ?? undefined,
  };
}
