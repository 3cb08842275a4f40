import { isObject } from "@shoal/contracts/json";
import { isLosslessNumber, parse, stringify } from "lossless-json";
import { unreadable } from "../../files/input-file.ts";
import { jsonValues, layoutOf } from "../../files/json-values.ts";
import { boundedName } from "../names.ts";
import { type Layout, tableOf } from "./grid.ts";
import { chosenAmong, namesOf, type Row, type Table, tidy } from "./table.ts";

const MAX_WRAPPERS = 6;

/** Rows within a JSON object, and the dotted path to them. */
interface Found {
  name: string;
  rows: unknown[];
  /** It is a list, and not an object that only looks like rows, as `links` and `meta` may. */
  isList?: boolean;
}

/** Reads a list of rows, one row a line, or an object around the rows. `table` is the path to them. */
export async function parseJsonRows(
  text: string,
  { table: wanted, header, totals }: Layout & { table?: string },
): Promise<Table> {
  const table: Table = { columns: [], rows: [], skipped: [], notices: [] };
  const layout = layoutOf(text);
  let values: { where: string; value: unknown }[] = [];
  // JSON.parse would round a long id, and Node 20 does not show a number's source.
  for await (const entry of jsonValues([Buffer.from(text)], layout, parse)) {
    if ("value" in entry) values.push(entry);
    else if (layout === "whole" || (layout === "items" && entry.unfinished)) throw unreadable(entry.fault);
    else table.skipped.push({ skipped: `${entry.where}: ${entry.fault}` });
  }

  const whole = layout !== "items" && values.length === 1 ? values[0]?.value : undefined;
  const wrapped = unwrap(whole, wanted, table.notices);
  if (wrapped) values = wrapped.map((value, at) => ({ where: `item ${at + 1}`, value }));
  if (values.length > 1 && values.every(({ value }) => isLine(value))) {
    const grid = tableOf(
      values.map(({ where, value }) => ({ where, cells: (value as unknown[]).map(textOf) })),
      { header, totals },
    );
    return { ...grid, skipped: table.skipped, notices: [...table.notices, ...grid.notices] };
  }
  if ((header ?? totals) !== undefined)
    throw unreadable(
      "Its rows are JSON objects, which take no --header, --no-header, --totals or --no-totals.",
    );
  for (const { where, value } of values) {
    if (isRecord(value)) table.rows.push({ where: where || "item 1", cells: new Map(cellsOf(value)) });
    else table.skipped.push({ skipped: `${where}: It is not an object.` });
  }
  return { ...table, columns: columnsOf(table.rows) };
}

function isRecord(value: unknown): value is Record<string, unknown> {
  return isObject(value) && !isLosslessNumber(value);
}

function isLine(value: unknown): value is unknown[] {
  return Array.isArray(value) && !value.some((cell) => isRecord(cell) || Array.isArray(cell));
}

/** The rows in a reply of an API, such as `{"data": {"items": [...]}}`. Nothing, if the object is itself a row. */
function unwrap(whole: unknown, wanted: string | undefined, notices: string[]): unknown[] | undefined {
  const all = isRecord(whole) ? rowsIn(whole, []) : [];
  if (wanted !== undefined) return chosenAmong(all, wanted).rows;
  // A failed request's errors must not replace the rows of an earlier import.
  const candidates = all.filter(
    ({ name, rows }) => rows.length > 0 && (all.length === 1 || !/(^|\.)(errors|warnings)$/i.test(name)),
  );
  const lists = candidates.filter(({ isList }) => isList);
  const filled = lists.length > 0 ? lists : candidates;
  for (const { name } of candidates.filter((each) => !filled.includes(each)))
    notices.push(`"${name}" was left out. If it holds the rows, name it with --table.`);
  const [first] = filled;
  const isNamed =
    isRecord(whole) &&
    ["name", "id"].some(
      (key) => key in whole && textOf(whole[key]) && !isRecord(whole[key]) && !Array.isArray(whole[key]),
    );
  if (isNamed && (filled.length !== 1 || !first?.rows[1] || !Array.isArray(whole[first.name]))) {
    if (first) notices.push(`It was read as one row, but it also holds rows of its own. ${namesOf(filled)}`);
    return undefined;
  }
  if (filled.length > 1) throw unreadable(`It holds several lists of rows. ${namesOf(filled)}`);
  if (first && isNamed) notices.push(`Its rows were taken from "${first.name}".`);
  return first?.rows ?? (all.length > 0 ? [] : undefined);
}

function rowsIn(value: unknown, path: string[]): Found[] {
  const name = path.join(".");
  if (Array.isArray(value)) {
    const isRows = value.length === 0 || value.some(isRecord) || (value.length > 1 && value.every(isLine));
    return isRows ? [{ name, rows: value, isList: true }] : [];
  }
  if (!isRecord(value) || path.length > MAX_WRAPPERS) return [];
  const rows = rowsOf(value);
  return rows
    ? [{ name, rows }]
    : Object.entries(value).flatMap(([key, inner]) => rowsIn(inner, [...path, key]));
}

/** The ways to write a table as one object: rows by id, column by column, or names beside rows of bare values. */
function rowsOf(object: Record<string, unknown>): unknown[] | undefined {
  const entries = Object.entries(object);
  const values = Object.values(object);
  const { columns = object.headers } = object;
  const lines = values.find((value) => Array.isArray(value) && value.length > 0 && value.every(isLine));
  if (isLine(columns) && Array.isArray(lines))
    return lines.map((line: unknown[]) =>
      Object.fromEntries(line.map((cell, at) => [textOf(columns[at] ?? `column ${at + 1}`), cell])),
    );

  const keys = values.map((value) => (isRecord(value) || isLine(value) ? Object.keys(value) : []));
  const [firstKeys = []] = keys;
  if (firstKeys.length === 0) return undefined;
  if (
    values.length > 1 &&
    keys.every((each) => each.length === firstKeys.length && each.every((key, at) => key === `${at}`))
  )
    return firstKeys.map((key) =>
      Object.fromEntries(entries.map(([name, cells]) => [name, Object(cells)[key]])),
    );
  const shared = new Set(firstKeys);
  // One or two plain keys may as well be wrappers, such as "data" and "meta", unless they hold the same fields.
  const hasIds = entries.length > 2 || entries.every(([key]) => /\d/.test(key));
  const isAlike = (each: string[]): boolean =>
    each.filter((key) => shared.has(key)).length > (hasIds ? 0 : Math.max(each.length, shared.size) / 2);
  if (!values.every(isRecord) || !keys.every(isAlike) || (values.length === 1 && !hasIds)) return undefined;
  return entries.map(([key, row]) => {
    const { id = key } = row as Record<string, unknown>;
    return { id, ...(textOf(id) !== key && { key }), ...(row as object) };
  });
}

/** Nested objects become dotted names, and a list becomes several values. */
function cellsOf(record: Record<string, unknown>, prefix = ""): [string, string[]][] {
  return Object.entries(record).flatMap(([key, value]): [string, string[]][] => {
    const name = boundedName(prefix + (tidy(key) || "unnamed"));
    if (isRecord(value)) return cellsOf(value, `${name}.`);
    return [[name, [value].flat().map(textOf).filter(Boolean)]];
  });
}

function textOf(value: unknown): string {
  if (value === null || value === undefined) return "";
  return typeof value === "string" ? tidy(value) : (stringify(value) ?? "");
}

function columnsOf(rows: Row[]): string[] {
  const names = new Set<string>();
  for (const { cells } of rows) for (const name of cells.keys()) names.add(name);
  return [...names];
}
