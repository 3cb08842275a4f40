import type { AuditTally } from "@shoal/contracts/access/operations";
import { type Database, type Db, insertRows, replacing } from "@shoal/event-store";
import { and, desc, eq, lt, max, min, or, sql, sum } from "drizzle-orm";
import { tallies } from "./tables.ts";

/** Totals only grow, so a late copy of an earlier one changes nothing. */
export async function storeTallies(database: Database, batch: readonly AuditTally[]): Promise<void> {
  const ifLater = "where excluded.calls + excluded.failed > tallies.calls + tallies.failed";
  const onConflict = `${replacing(tallies, [tallies.id])} ${ifLater}`;
  await database.transaction((tx) => insertRows(tx, tallies, batch, onConflict), { background: true });
}

export async function dropTalliesBefore(database: Database, time: number): Promise<void> {
  await database.transaction(async (tx) => tx.delete(tallies).where(lt(tallies.hour, time)), {
    background: true,
  });
}

/** Adds up the gateways' tallies. Ordering by the hour first lets it stop at the hours that it needs. */
export async function readTrail(
  db: Db,
  space: string,
  { token, limit, offset }: { token?: string; limit: number; offset: number },
): Promise<Omit<AuditTally, "id" | "space" | "hour">[]> {
  const { hour, tokenId, tokenName, person, call } = tallies;
  const ofToken = token === undefined ? undefined : or(eq(tokenName, token), eq(tokenId, token));
  return db
    .select({
      tokenId,
      tokenName,
      person,
      call,
      calls: sum(tallies.calls).mapWith(Number),
      failed: sum(tallies.failed).mapWith(Number),
      firstAt: min(tallies.firstAt).mapWith(Number),
      lastAt: max(tallies.lastAt).mapWith(Number),
    })
    .from(tallies)
    .where(and(eq(tallies.space, space), ofToken))
    .groupBy(hour, tokenId, tokenName, person, call)
    .orderBy(desc(hour), desc(max(tallies.lastAt)), tokenId, call)
    .limit(limit)
    .offset(offset);
}

/** When each token last called, read from its latest hour alone. */
export async function lastCalls(db: Db, space: string, tokenIds: string[]): Promise<Map<string, number>> {
  const rows = await db.execute<{ id: string; at: number }>(sql`
    select token.id, latest.last_at as at
    from unnest(${sql.param(tokenIds)}::text[]) token(id), lateral (
      select last_at from ${tallies} where space = ${space} and token_id = token.id
      order by hour desc, last_at desc limit 1) latest`);
  return new Map(rows.map(({ id, at }) => [id, at]));
}
