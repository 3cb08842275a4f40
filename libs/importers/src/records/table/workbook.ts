import { relative } from "node:path";
import { buffer } from "node:stream/consumers";
import { zipSync } from "fflate";
import readWorkbook from "read-excel-file/universal";
import { type InputFile, MEGABYTE, unreadable } from "../../files/input-file.ts";
import { type Layout, tableOf } from "./grid.ts";
import { plainNumber, type Spelling } from "./number-formats.ts";
import { chosenAmong, type Table, tidy } from "./table.ts";
import { type Parts, survey } from "./workbook-parts.ts";

const MAX_XML_BYTES = 256 * MEGABYTE;
const MAX_CELLS = 20_000_000;

/** Reads the sheet `table` of an `.xlsx` file, or else its fullest and all with the same columns. */
export async function parseWorkbook(
  path: string,
  files: InputFile[],
  { table: wanted, ...layout }: Layout & { table?: string },
): Promise<Table> {
  const { sheets: surveys, unformatted } = survey(await partsOf(path, files));
  if (!([...surveys.values()].reduce((sum, { area }) => sum + area, 0) <= MAX_CELLS))
    throw unreadable(
      `Its sheets span more than ${MAX_CELLS / 1e6} million cells. Delete stray cells far from the table, or save it as CSV.`,
    );
  // The library unpacks without a limit, so it gets the parts unpacked.
  const zip = zipSync(unformatted, { level: 0 });
  const workbook = await readWorkbook(zip.buffer as ArrayBuffer).catch((error: Error) => {
    throw unreadable(`The workbook cannot be read: ${error.message}. Save it as CSV.`);
  });
  const sheets = workbook.map(({ sheet, data }) => {
    const prefix = workbook.length > 1 ? `${sheet}, ` : "";
    const spellings = surveys.get(sheet)?.spellings;
    const lines = data.map((row, y) => ({
      where: `${prefix}row ${y + 1}`,
      cells: row.map((cell, x) => textOf(cell, spellings?.[y]?.[x])),
    }));
    const table = tableOf(lines, layout);
    return { name: sheet, table, size: table.rows.reduce((sum, { cells }) => sum + cells.size, 0) };
  });
  const main =
    wanted === undefined ? sheets.toSorted((a, b) => b.size - a.size)[0] : chosenAmong(sheets, wanted);
  const columns = main?.table.columns ?? [];
  const read = sheets.filter(
    (each) => each === main || (wanted === undefined && `${each.table.columns}` === `${columns}`),
  );
  const others = sheets.filter(
    (each) => wanted === undefined && !read.includes(each) && each.table.columns.length > 0,
  );
  const notices = [
    ...read.flatMap(({ table }) => table.notices),
    ...others.map(
      ({ name }) =>
        `The sheet "${name}" has other columns, and was left out. Import it with --table and a --type of its own.`,
    ),
    ...(read.some(({ name }) => surveys.get(name)?.hasErrors)
      ? ["Cells that show an error, such as #DIV/0!, were read as empty."]
      : []),
  ];
  return { columns, rows: read.flatMap(({ table }) => table.rows), skipped: [], notices };
}

async function partsOf(path: string, all: InputFile[]): Promise<Parts> {
  const files = all.filter((file) => /\.(xml|rels)$/.test(file.path));
  if (files.reduce((sum, { size }) => sum + size, 0) > MAX_XML_BYTES)
    throw unreadable(`It unpacks to more than ${MAX_XML_BYTES / MEGABYTE} MB. Save it as CSV.`);
  const parts: Parts = {};
  for (const file of files)
    parts[relative(path, file.path).replaceAll("\\", "/")] = await buffer(file.open());
  return parts;
}

function textOf(cell: unknown, spelling: Spelling = plainNumber): string {
  if (typeof cell === "number") return spelling(cell);
  // Few programs store a date as such.
  if (cell instanceof Date) return cell.toJSON()?.replace(/T00:00:00\.000Z$|\.\d+Z$/, "") ?? "";
  return tidy(
    String(cell ?? "")
      .replace(/\r\n?/g, "\n")
      .normalize("NFC"),
  );
}
