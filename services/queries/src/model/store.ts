import { hash } from "node:crypto";
import { clip, OWNER_PERSON } from "@shoal/contracts";
import { isVault } from "@shoal/contracts/queries/records";
import { type Db, insertInto, type Tx } from "@shoal/event-store";
import { sql } from "drizzle-orm";
import type { RecordVersion } from "../events.ts";
import { utcOffsetOf } from "../language/dates.ts";
import { addressOf, linkEntry, linksOf, relationOf, targetOf } from "./links.ts";
import { type ReadModel, records } from "./tables.ts";
import { fold, headOf, textOf, typeOf } from "./values.ts";
import { recordIn, type StoredRow } from "./view.ts";

const LABEL_CHARS = 200;

export interface PlacedVersion extends RecordVersion {
  position: number;
  until: number;
  audience?: string;
}

type RowOf<Table extends keyof ReadModel> = ReadModel[Table]["$inferInsert"];

/** The versions that the events at these positions saved. */
export async function loadVersions(
  db: Db,
  space: string,
  positions: readonly number[],
): Promise<PlacedVersion[]> {
  type Row = StoredRow & { position: number; until: number; source: string | null; digest: string | null };
  const rows = await db.execute<Row>(sql`
    select position, until, workspace, version, source, digest, content, description from ${records}
    where position = any(${`{${positions}}`}::bigint[]) and space = ${space} order by position`);
  return rows.map(({ content, description, source, digest, ...place }) => ({
    ...place,
    source: source ?? undefined,
    digest: digest ?? undefined,
    record: recordIn({ content, description }),
  }));
}

export function insertVersions(
  tx: Tx,
  { shapes, records, values }: ReadModel,
  space: string,
  versions: readonly PlacedVersion[],
): void {
  if (versions.length === 0) return;
  const shapeRows = new Map<string, RowOf<"shapes">>();
  const shaped = versions.map((version) => ({ version, shape: shapeOf(space, version, shapeRows) }));
  tx.send(insertInto(shapes, [...shapeRows.values()], "on conflict do nothing"));
  // Values first: they are quick to build and slow to store, which leaves time to build the records.
  const valueRows: RowOf<"values">[] = [];
  for (const { version, shape } of shaped) valueRows.push(...rowsOfValues(version, shape));
  tx.send(insertInto(values, valueRows));
  tx.send(
    insertInto(
      records,
      shaped.map(({ version, shape }) => recordRow(space, version, shape)),
    ),
  );
}

function shapeOf(
  space: string,
  { workspace, record, source, audience }: PlacedVersion,
  known: Map<string, RowOf<"shapes">>,
): string {
  const { kind = "content" } = record;
  const tags = record.tags.toSorted();
  const mentioned = record.mentionedTags?.toSorted() ?? [];
  const anyCase = isVault(source);
  const identity = JSON.stringify([
    space,
    workspace,
    kind,
    tags,
    ...(anyCase ? [anyCase] : []),
    ...mentioned,
    ...(audience ? [{ audience }] : []),
  ]);
  const shape = known.get(identity) ?? {
    id: hash("sha256", identity).slice(0, 32),
    space,
    workspace,
    kind,
    tags,
    foldedTags: [...tags, ...mentioned].map(fold),
    anyCase,
    audience: audience ?? OWNER_PERSON,
  };
  known.set(identity, shape);
  return shape.id;
}

function recordRow(space: string, placed: PlacedVersion, shape: string): RowOf<"records"> {
  const { record, position, until, workspace, version, source, digest } = placed;
  const { id, name, description, parentId, created, updated, doneAt } = record;
  const content = description === undefined ? record : { ...record, description: undefined };
  const links = new Set(
    linksOf(workspace, record).map((link) => linkEntry(relationOf(link), addressOf(link.workspace, link.id))),
  );
  return {
    position,
    until,
    workspace,
    version,
    source,
    digest,
    space,
    shape,
    id,
    name,
    parentId,
    created,
    updated,
    doneAt,
    foldedId: fold(id),
    foldedName: fold(name),
    links: links.size > 0 ? [...links] : undefined,
    content,
    size: JSON.stringify(content).length,
    description,
    foldedDescription: description && fold(description),
  };
}

function* rowsOfValues(
  { workspace, record, position, until }: PlacedVersion,
  shape: string,
): Generator<RowOf<"values">> {
  const { id, created } = record;
  for (const [field, values] of record.fields)
    for (const [ordinal, value] of values.entries()) {
      const folded = fold(textOf(value));
      const { head } = headOf(folded);
      const { type, number } = typeOf(value);
      const [tail, label] = [folded.slice(head.length), clip(textOf(value), LABEL_CHARS)];
      const link = targetOf(workspace, value);
      yield {
        record: position,
        until,
        created,
        shape,
        id,
        field,
        ordinal,
        head,
        tail,
        type,
        number,
        label,
        utcOffset: type === "date" ? utcOffsetOf(textOf(value).trim()) : 0,
        target: link && addressOf(link.workspace, link.id),
      };
    }
}
