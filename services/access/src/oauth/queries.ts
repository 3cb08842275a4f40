import { OWNER } from "@shoal/contracts";
import type { StoredGrant } from "@shoal/contracts/access/oauth";
import type { Db } from "@shoal/event-store";
import { and, eq, gt, isNull, lte, or, type SQL } from "drizzle-orm";
import type { NamedToken } from "../tokens/decide.ts";
import { heldBy } from "../tokens/queries.ts";
import { tokens } from "../tokens/tables.ts";
import { CODE_LIFE_MS, IDLE_LIFE_MS, lapsesAt, type Rotation } from "./decide.ts";
import { grants, settings } from "./tables.ts";

interface Row {
  grant: typeof grants.$inferSelect;
  token: typeof tokens.$inferSelect;
}

export function isGrant(space: string, id: string): SQL | undefined {
  return and(eq(grants.space, space), eq(grants.id, id));
}

export async function isEnabled(db: Db): Promise<boolean> {
  const [row] = await db.select().from(settings).where(eq(settings.space, OWNER.space));
  return row?.enabled ?? false;
}

export async function rotationOf(db: Db, space: string, id: string): Promise<Rotation | undefined> {
  const { generation, issuedAt } = grants;
  const [rotation] = await db.select({ generation, issuedAt }).from(grants).where(isGrant(space, id));
  return rotation;
}

/** Those that have not expired. Everyone's, unless a person is named. */
export function listGrants(db: Db, space: string, now: number, person?: string): Promise<Row[]> {
  const isLive = or(isNull(tokens.expiresAt), gt(tokens.expiresAt, now));
  return withTokens(
    db,
    and(eq(grants.space, space), isLive, person === undefined ? undefined : heldBy(person)),
  );
}

export async function grantsAllowedBy(db: Db, space: string, tokenId: string): Promise<NamedToken[]> {
  const rows = await withTokens(db, and(eq(grants.space, space), eq(grants.consentingToken, tokenId)));
  return rows.map(({ token: { id, name } }) => ({ id, name }));
}

export async function findGrant(
  db: Db,
  by: "codeHash" | "familyHash",
  hash: string,
): Promise<StoredGrant | undefined> {
  const [row] = await withTokens(db, eq(grants[by], hash));
  if (!row) return undefined;
  const { grant, token } = row;
  return { ...grant, scopes: token.scopes, endsAt: Math.min(lapsesAt(grant), token.expiresAt ?? Infinity) };
}

export async function lapsedGrants(db: Db, now: number): Promise<{ space: string; id: string }[]> {
  const { space, id, generation, issuedAt } = grants;
  const neverRedeemed = and(eq(generation, 0), lte(issuedAt, now - CODE_LIFE_MS));
  return db
    .select({ space, id })
    .from(grants)
    .where(or(neverRedeemed, lte(issuedAt, now - IDLE_LIFE_MS)));
}

async function withTokens(db: Db, condition: SQL | undefined): Promise<Row[]> {
  return db
    .select({ grant: grants, token: tokens })
    .from(grants)
    .innerJoin(tokens, and(eq(tokens.space, grants.space), eq(tokens.id, grants.id)))
    .where(condition)
    .orderBy(tokens.createdAt, tokens.id);
}
