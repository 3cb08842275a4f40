import { hash } from "node:crypto";
import { failure, OWNER_PERSON } from "@shoal/contracts";
import type { Db } from "@shoal/event-store";
import { and, between, inArray, type SQL } from "drizzle-orm";
import { isRemembered } from "./queries.ts";
import { memories } from "./tables.ts";
import { readableBy, type Viewer } from "./visibility.ts";

const ID_RANGE = ["00000000-0000-0000-0000-000000000000", "ffffffff-ffff-ffff-ffff-ffffffffffff"] as const;
const MAX_IDS_SHOWN = 5;

/** A UUID of version 8 with this fourth group, whose last group is a digest of the others and of its author's name. */
const PERSONAL_ID = /^([\da-f]{8}-[\da-f]{4}-8[\da-f]{3}-a11d-)[\da-f]{12}$/;

/**
 * The id under which a person stores what their client calls `given`. Each person has ids that nobody else can take,
 * so two who import the same export neither collide nor learn of each other. A person's own id stays as it is, and so
 * does any id of the owner's that is not in this form.
 */
export function ownIdOf(person: string, given: string): string {
  const hex = (text: string): string => hash("sha256", `${person}\0${text}`);
  const signed = (start: string): string => start + hex(start).slice(0, 12);
  const [, start] = PERSONAL_ID.exec(given) ?? [];
  if (start ? signed(start) === given : person === OWNER_PERSON) return given;
  const digest = hex(given);
  return signed(`${digest.slice(0, 8)}-${digest.slice(8, 12)}-8${digest.slice(12, 15)}-a11d-`);
}

/**
 * Of the ids that the viewer may read, the one that starts with `prefix`, or that they stored in its place.
 * It is `prefix` itself if there is none, and throws if there are several.
 */
export async function resolveId(
  db: Db,
  viewer: Viewer,
  prefix: string,
  among: SQL = isRemembered,
): Promise<string> {
  const [lowest = "", highest = ""] = ID_RANGE.map((bound) => prefix + bound.slice(prefix.length));
  if (!/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/.test(lowest)) return prefix;
  const ownId = lowest === highest ? ownIdOf(viewer.person, prefix) : undefined;
  if (ownId === prefix) return prefix;
  const isNamed = ownId ? inArray(memories.id, [prefix, ownId]) : between(memories.id, lowest, highest);
  const rows = await db
    .select({ id: memories.id })
    .from(memories)
    .where(and(isNamed, readableBy(viewer), among))
    .orderBy(memories.id)
    .limit(MAX_IDS_SHOWN);
  const ids = rows.map(({ id }) => id);
  if (ids.includes(prefix)) return prefix;
  if (ids.length <= 1) return ids[0] ?? prefix;
  throw failure(
    "invalid",
    "invalid_input",
    `id: Several ids start like this, such as ${ids.join(", ")}. Give more of it.`,
    { ids },
  );
}
