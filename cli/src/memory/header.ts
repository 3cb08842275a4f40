import type { Memory } from "@shoal/contracts/memory/replies";
import { columns } from "../terminal/columns.ts";
import { oneLine } from "../terminal/output.ts";

export function describeHeader(memory: Omit<Memory, "messages">): string {
  const { timestamp, source, metadata, title } = memory;
  return [dayOf(timestamp), source, metadata.repo, title, sharedBy(memory)]
    .flatMap((field) => (field ? oneLine(field) : []))
    .join("  ");
}

export function dayOf(timestamp: string): string {
  return timestamp.slice(0, "YYYY-MM-DD".length);
}

type Attributed = Pick<Memory, "author" | "visibility">;

/** Nothing for a private thing, which is the reader's own. */
export function sharedBy({ author, visibility }: Attributed): string | undefined {
  return visibility === "shared" ? `shared by ${author}` : undefined;
}

/** A table with a row for each thing. If any is shared, the column before the last names who shared it. */
export function tableOf(headings: string[], rows: string[][], things: readonly Attributed[]): string {
  if (rows.length === 0) return "";
  const sharers = things.map(({ author = "", visibility }) =>
    visibility === "shared" ? oneLine(author) : "",
  );
  if (!sharers.some(Boolean)) return columns(headings, rows);
  return columns(
    headings.toSpliced(-1, 0, "shared by"),
    rows.map((row, at) => row.toSpliced(-1, 0, sharers[at] ?? "")),
  );
}
