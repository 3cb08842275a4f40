import type { Message } from "@shoal/contracts/memory/events";
import { MAX_MESSAGES, MAX_STEPS, PAGE_CHARS } from "@shoal/contracts/memory/limits";
import type { ExportedItem } from "@shoal/contracts/memory/replies";
import type { Step } from "@shoal/contracts/memory/steps";
import type { Db } from "@shoal/event-store";
import { and, sql } from "drizzle-orm";
import { type Filters, isRemembered, matching } from "../catalogue/queries.ts";
import { type MemoryRow, memories } from "../catalogue/tables.ts";
import type { Viewer } from "../catalogue/visibility.ts";
import type { Reply, Request } from "../types.ts";
import { fitting, sizeOf } from "./budget.ts";
import { checkEachIsWhole, checkNoneIsMissing } from "./completeness.ts";
import { cursorAt, parseCursor } from "./cursor.ts";
import { readHistory, readRanges, readReplaced } from "./messages.ts";
import { readSteps } from "./steps.ts";

const PAGE_MEMORIES = 100;
const PAGE_BYTES = PAGE_CHARS / 2;

/**
 * The viewer's own things, since an import makes its caller the author of every item. Oldest first.
 * A cursor names the next conversation, and the next message and step in it.
 */
export async function exportPage(
  db: Db,
  viewer: Viewer,
  request: Request<"export"> & Filters,
): Promise<Reply<"export">> {
  const { space } = viewer;
  const start = request.cursor === undefined ? undefined : parseCursor(request.cursor);
  if (!start) await checkNoneIsMissing(db, space);
  const { time, id } = memories;
  const rows = await db
    .select()
    .from(memories)
    .where(
      and(
        matching(viewer, { ...request, mine: true }),
        isRemembered,
        start && sql`(${time}, ${id}) >= (${start.rank}, ${start.id})`,
      ),
    )
    .orderBy(time, id)
    .limit(PAGE_MEMORIES + 1);
  const page = await fillPage(db, space, rows, start);

  // Each is checked once, on the page where it begins.
  const next = page.cursor ? parseCursor(page.cursor) : undefined;
  const end = next ? rows.findIndex((row) => row.id === next.id) + Number(hasBegun(next)) : rows.length;
  const begun = rows.slice(0, end).filter((row) => !(row.id === start?.id && hasBegun(start)));
  await checkEachIsWhole(
    db,
    space,
    begun.map((row) => row.id),
  );
  return page;
}

type Cursor = ReturnType<typeof parseCursor>;

function hasBegun({ rest }: Cursor): boolean {
  return rest.some((count) => count > 0);
}

async function fillPage(
  db: Db,
  space: string,
  rows: readonly MemoryRow[],
  start?: Cursor,
): Promise<Reply<"export">> {
  const [startPlace = 0, startStep = 0] = start?.rest ?? [];
  const ranges = rows.slice(0, PAGE_MEMORIES).map((row) => {
    const from = row.id === start?.id ? startPlace : 0;
    return { id: row.id, revision: row.revision, from, to: Math.min(row.messageCount, from + MAX_MESSAGES) };
  });
  const read = await readRanges(
    db,
    space,
    fitting(ranges, MAX_MESSAGES, ({ from, to }) => to - from),
    PAGE_BYTES,
  );

  const items: ExportedItem[] = [];
  let room = PAGE_CHARS;
  for (const [index, row] of rows.entries()) {
    const from = ranges[index]?.from ?? 0;
    const messages = read[index] ?? [];
    const stepsFrom = row.id === start?.id ? startStep : 0;
    const stopAt = (place: number, step: number): Reply<"export"> => ({
      items,
      cursor: cursorAt(row.time, row.id, place, step),
    });
    const hasAllMessages = from + messages.length >= row.messageCount;
    // Only what fills a page by itself is split.
    if (index > 0 && !hasAllMessages) return stopAt(from, stepsFrom);
    const stepsTo = hasAllMessages ? Math.min(row.stepCount, stepsFrom + MAX_STEPS) : 0;
    const stored = await readSteps(
      db,
      space,
      { id: row.id, from: stepsFrom, to: stepsTo, order: "asStored" },
      PAGE_BYTES,
    );
    if (messages.length + stored.length === 0) continue;
    const isLast = hasAllMessages && stepsFrom + stored.length >= row.stepCount;
    const steps = stored.map(({ index: _, ...step }) => step);
    const item = await itemOf(db, row, { after: from, messages, steps, isLast });
    room -= sizeOf(item);
    if (index > 0 && (room < 0 || !isLast)) return stopAt(from, stepsFrom);
    items.push(item);
    if (!isLast) return stopAt(from + messages.length, stepsFrom + steps.length);
  }
  return { items, cursor: null };
}

async function itemOf(
  db: Db,
  row: MemoryRow,
  { after, messages, steps, isLast }: { after: number; messages: Message[]; steps: Step[]; isLast: boolean },
): Promise<ExportedItem> {
  const { id, source, timestamp, title, key, project, metadata } = row;
  const header = { id, source, timestamp, ...(title && { title }), project_id: project, metadata };
  if (row.kind === "conversation") {
    const history = isLast ? await readReplaced(db, row.space, row, PAGE_CHARS) : [];
    return {
      kind: "conversation",
      ...header,
      ...(after > 0 && { after }),
      ...(row.repoAliases && { repo_aliases: row.repoAliases }),
      ...(row.repoRootCommit && { repo_root_commit: row.repoRootCommit }),
      messages,
      ...(steps.length > 0 && { steps }),
      ...(history.length > 0 && { history }),
    };
  }
  const history = (await readHistory(db, row.space, row, PAGE_CHARS)).map(({ text, timestamp }) => ({
    text,
    timestamp,
  }));
  return {
    kind: "note",
    ...header,
    ...(key && { key }),
    text: messages[0]?.text ?? "",
    ...(history.length > 0 && { history }),
  };
}
