import type { Skipped, SourceRecord } from "@shoal/contracts/queries/source";
import { extensionOf, type InputFile, textOf, unreadable } from "../../files/input-file.ts";
import { idOf } from "../names.ts";
import { applyVerdicts, type Column, type Conventions, columnsOf, type Verdict } from "./column.ts";
import { judgeDates, timesIn } from "./dates.ts";
import { parseDelimited } from "./delimited.ts";
import type { Layout } from "./grid.ts";
import { parseJsonRows } from "./json-rows.ts";
import { decimalIn, judgeNumbers } from "./numbers.ts";
import { chosenAmong, NAME_COLUMNS, type Row, type Table } from "./table.ts";

const MAX_COLUMN_NOTICES = 50;

export interface TableOptions extends Conventions, Layout {
  type: string;
  /** Which sheet of a workbook, or which list of a JSON object. */
  table?: string;
  encoding?: string;
  /** Tells apart rows with the same key, in all the files of a workspace. */
  numbered(key: string): string;
}

/** A row becomes a record with the tag `type`. A workbook comes with its `parts`, the files in its zip. */
export async function readTable(
  file: InputFile,
  parts: InputFile[] | undefined,
  options: TableOptions,
): Promise<{ records: (SourceRecord | Skipped)[]; notices: string[] }> {
  const table = parts
    ? await (await import("./workbook.ts")).parseWorkbook(file.path, parts, options)
    : await parseText(file, options);
  const nameColumn = NAME_COLUMNS.flatMap((name) => table.columns.filter((column) => name.test(column)))[0];
  const namedBy = nameColumn ?? table.columns[0] ?? "";
  const idColumn = table.columns.find((column) => /^id$/i.test(column)) ?? namedBy;
  // A name is what was typed, even if it looks like a date or a number.
  const names = table.rows.map(
    (row) => row.cells.get(namedBy)?.[0] ?? [...row.cells.values()].flat()[0] ?? "",
  );
  const keys = table.rows.map((row, at) => row.cells.get(idColumn)?.[0] ?? names[at]);
  const notices = [...table.notices, ...normalise(table, nameColumn, options)];

  const records = table.rows.map((row, at) => {
    const id = idOf(options.numbered(`${options.type}:${keys[at]}`));
    if (row.fault) return { id, skipped: `${row.where}: ${row.fault}` };
    return { id, name: names[at] ?? "", tags: [options.type], fields: fieldsOf(row), ...timesIn(row.cells) };
  });
  return { records: [...records, ...table.skipped], notices };
}

async function parseText(file: InputFile, options: TableOptions): Promise<Table> {
  const notices: string[] = [];
  const text = await textOf(file, options.encoding, (notice) => notices.push(notice));
  const isJson = extensionOf(file.path).includes("json") || /^\s*(\[\s*[{[\]]|\{\s*")/.test(text);
  if (!isJson && /\0{4}[^\0\s]/.test(text))
    throw unreadable("It is not text. Save it as CSV or as .xlsx, without a password.");
  if (!isJson && options.table !== undefined) chosenAmong([], options.table);
  const table = isJson ? await parseJsonRows(text, options) : parseDelimited(text, options);
  return { ...table, notices: [...notices, ...table.notices] };
}

/** A query's `name` is the record's own, so that column would only repeat it. */
function fieldsOf({ cells }: Row): SourceRecord["fields"] {
  return Object.fromEntries([...cells].filter(([name, values]) => name !== "name" && values.length > 0));
}

/** Gives notices. A column that could be read two ways stops the import. */
function normalise(table: Table, nameColumn: string | undefined, options: Conventions): string[] {
  const rows = table.rows.filter(({ fault }) => !fault);
  const columns = columnsOf(rows).filter(({ name }) => name !== nameColumn);
  const decimal = options.decimal ?? assumedDecimal(table, columns);
  const judge = (column: Column): Verdict =>
    judgeBooleans(column) ?? judgeDates(column, options) ?? judgeNumbers(column, decimal);
  const verdicts = new Map(columns.map((column) => [column.name, judge(column)]));
  const doubts = [...verdicts.values()].flatMap(({ doubt }) => doubt ?? []);
  if (doubts.length > 0) throw unreadable(doubts.join(" "));
  applyVerdicts(rows, verdicts);
  const notices = [...verdicts.values()].flatMap(({ notice }) => notice ?? []);
  const more = notices.splice(MAX_COLUMN_NOTICES).length;
  return more > 0 ? [...notices, `${more} more columns have such notices.`] : notices;
}

function judgeBooleans({ values }: Column): Verdict | undefined {
  const isBoolean = values.every(({ text }) => /^(true|false)$/i.test(text));
  return isBoolean ? { respell: (text) => text.toLowerCase() } : undefined;
}

/** Where the decimal sign is a comma, spreadsheets separate cells with something else. */
function assumedDecimal({ delimiter = "," }: Table, columns: Column[]): Conventions["decimal"] {
  if (delimiter === ",") return "point";
  const hasCommas = columns.some(({ values }) => values.some(({ text }) => /\d,\d/.test(text)));
  return decimalIn(columns) ?? (delimiter === ";" || hasCommas ? undefined : "point");
}
