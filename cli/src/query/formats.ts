import type { Reply } from "@shoal/contracts/queries/operations";
import { clip } from "@shoal/contracts/text";
import { csvOf, type Table, tableOf } from "@shoal/surfaces/queries/table";
import { columns } from "../terminal/columns.ts";
import { printable } from "../terminal/output.ts";
import type { QueryOptions } from "./options.ts";

const CELL_CHARS = 60;
/** A table is for reading, so it shows these only if they are selected. */
const BOOKKEEPING = ["parentId", "nodeType", "created", "updated", "doneAt"];

type Page = Reply<"query">;

export const FORMATTERS: Record<QueryOptions["format"], (page: Page) => string> = {
  table: (page) => (page.count > 0 ? lines([readable(page)]) : ""),
  json: ({ results }) => lines([JSON.stringify(results, null, 2)]),
  jsonl: ({ results }) => lines(results.map((row) => JSON.stringify(row))),
  csv: ({ results }) => csvOf(mapCells(tableOf(results), process.stdout.isTTY ? printable : String)),
  ids: ({ results }) => lines(results.map(({ id = "" }) => oneLine(id))),
  minimal: ({ results }) => lines([JSON.stringify(results.map(({ id, name }) => ({ id, name })))]),
};

function readable({ results, query }: Page): string {
  const hidden = query.select ? [] : BOOKKEEPING;
  const shown = results.map((row) =>
    Object.fromEntries(Object.entries(row).filter(([key]) => !hidden.includes(key))),
  );
  const table = mapCells(tableOf(shown), oneLine);
  const { headings, rows } = query.select ? table : withoutRepeatedName(table);
  const short = (cell: string, column: number): string =>
    cell.length > CELL_CHARS && headings[column] !== "id" ? `${clip(cell, CELL_CHARS - 1)}…` : cell;
  return columns(
    headings,
    rows.map((cells) => cells.map(short)),
  );
}

/** An imported row is named after one of its columns, which would stand there twice. */
function withoutRepeatedName({ headings, rows }: Table): Table {
  const name = headings.indexOf("name");
  const repeat = headings.findIndex(
    (heading, column) =>
      /^(fields\.)?(name|title)$/i.test(heading) &&
      column !== name &&
      rows.every((cells) => cells[column] === cells[name]),
  );
  const kept = (cells: string[]): string[] => cells.filter((_, column) => column !== repeat);
  return { headings: kept(headings), rows: rows.map(kept) };
}

function mapCells({ headings, rows }: Table, change: (cell: string) => string): Table {
  return { headings: headings.map(change), rows: rows.map((cells) => cells.map(change)) };
}

function oneLine(text: string): string {
  return printable(text).replace(/[\n\t]/g, " ");
}

function lines(texts: readonly string[]): string {
  return texts.map((text) => `${text}\n`).join("");
}
