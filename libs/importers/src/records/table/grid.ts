// Finds the table among the lines of a CSV file or a sheet. It goes by the kinds of cells, since their words
// may be in any language.
import { numberer } from "../names.ts";
import { isDate } from "./dates.ts";
import { numbersIn } from "./numbers.ts";
import { type Line, NAME_COLUMNS, type Row, type Table } from "./table.ts";
import { totalsIn } from "./totals.ts";

const SAMPLE_LINES = 100;
const ROWS_COMPARED = 10;
const MAX_FOOTER_LINES = 5;
/** Of lines that were left out for one reason. */
const LINES_NAMED = 10;

/** A year is apart from other numbers, since years often name columns. */
type Kind = "empty" | "text" | "year" | "number" | "date" | "address";

interface FilledLine extends Line {
  /** An empty line stands above it. */
  afterGap: boolean;
}

/** What the user says of a table. Where they say nothing, the cells decide. */
export interface Layout {
  /** Whether it starts with the names of its columns. */
  header?: boolean;
  /** Whether it ends in totals. If not, it has no subtotals either. */
  totals?: boolean;
}

export function tableOf(all: Line[], { header: hasHeader, totals: hasTotals }: Layout = {}): Table {
  const isFilled = (line?: Line): boolean => line?.cells.some(Boolean) ?? true;
  let lines = all.flatMap((line, at): FilledLine[] =>
    isFilled(line) ? [{ ...line, afterGap: !isFilled(all[at - 1]) }] : [],
  );
  const notices: string[] = [];
  function leaveOut(unwanted: Line[], reason: string): void {
    const [named, more] = [unwanted.slice(0, LINES_NAMED), unwanted.length - LINES_NAMED];
    notices.push(...named.map(({ where }) => `${where} ${reason}, and was left out.`));
    if (more > 0) notices.push(`So were ${more} more like it.`);
    const dropped = new Set(unwanted);
    lines = lines.filter((line) => !dropped.has(line));
  }

  const sample = lines.slice(0, SAMPLE_LINES);
  if (hasHeader === false) leaveOut(lines.slice(0, firstRowOf(sample)), "is above the table");
  else leaveOut(lines.slice(0, startOf(sample)), "is above the column names");
  const evidence = hasHeader === undefined ? evidenceOfHeader(lines) : hasHeader ? 1 : -1;
  const isHeadless = evidence < 0;
  if (evidence === 0 && lines[0])
    notices.push(
      `${lines[0].where} was taken for the column names, starting with "${lines[0].cells.find(Boolean)?.slice(0, 60)}". If it is a row, import again with --no-header.`,
    );
  const header = isHeadless
    ? Array<string>(lines.reduce((most, line) => Math.max(most, widthOf(line)), 0)).fill("")
    : (lines.shift()?.cells ?? []);
  if (isHeadless && hasHeader === undefined)
    notices.push(
      `${lines[0]?.where} holds values, not column names, so the columns are named "column 1" and so on. If it does name them, add --header.`,
    );
  leaveOut(
    lines.filter((line) => header.length > 1 && header.every((name, at) => name === (line.cells[at] ?? ""))),
    "repeats the column names",
  );
  leaveOut(lines.slice(0, isUnits(lines) ? 1 : 0), "holds units");
  leaveOut(footerOf(lines), "is below the table");
  const { totals, doubtful } = totalsIn(lines, hasTotals);
  leaveOut(totals, "holds totals");
  if (totals.length > 0 && !hasTotals) notices.push("To keep totals as rows, import again with --no-totals.");
  if (doubtful)
    notices.push(`${doubtful.where} was kept as a row. If it holds totals, import again with --totals.`);

  const numbered = numberer();
  const columns = header.map((name, at) => numbered(name.replace(/\s+/g, " ") || `column ${at + 1}`));
  return { columns, rows: lines.map((line) => rowOf(line, columns)), skipped: [], notices };
}

function kindOf(cell = ""): Kind {
  if (!cell) return "empty";
  if (/^(19|20)\d\d$/.test(cell)) return "year";
  if (/^\d+$/.test(cell) || numbersIn(cell)) return "number";
  if (isDate(cell)) return "date";
  return /^(https?:\/\/\S+|[^\s@]+@[^\s@.]+\.[^\s@]+)$/.test(cell) ? "address" : "text";
}

function isValue(kind: Kind): boolean {
  return kind !== "empty" && kind !== "text";
}

function widthOf({ cells }: Line): number {
  return cells.findLastIndex(Boolean) + 1;
}

function namesRecords(line?: Line): boolean {
  return line?.cells.some((cell) => NAME_COLUMNS.some((name) => name.test(cell))) ?? false;
}

function repeatsName(line?: Line): boolean {
  return line?.cells.some((cell, at, cells) => kindOf(cell) === "text" && cell === cells[at + 1]) ?? false;
}

/** The width that most cells are in. A bank may write more lines about the account than the table has rows. */
function usualWidth(lines: Line[]): number {
  const cells = new Map<number, number>();
  for (const width of lines.map(widthOf)) cells.set(width, (cells.get(width) ?? 0) + width);
  return [...cells].sort((a, b) => b[1] - a[1] || b[0] - a[0])[0]?.[0] ?? 0;
}

/** A title, notes on the export, or names for groups of columns may come first. Most have gaps that the header has not. */
function startOf(lines: FilledLine[]): number {
  const width = usualWidth(lines);
  const isFull = (line: Line): boolean => filledIn(line) >= width;
  const first = lines.findIndex((line, at) => {
    const filled = filledIn(line);
    if (/^#\s/.test(line.cells[0] ?? "") && filled < width) return false;
    if (isFull(line) || (namesRecords(line) && filled * 2 > width)) return true;
    // The first column of a data frame has no name.
    return (filled * 2 > width || (filled === width - 1 && !line.cells[0])) && !namesRecords(lines[at + 1]);
  });
  if (first < 0) return 0;
  const kinds = lines.map(({ cells }) => cells.slice(0, width).map(kindOf));
  const isLabelled = (at: number): boolean => lines[at]?.cells[0]?.endsWith(":") ?? false;
  // A data frame writes a group's name over each of its columns, so that line has no gaps either.
  const [groups = [], names = [], values = []] = kinds.slice(first, first + 3);
  const isWords = (row: Kind[]): boolean => row.length === width && row.every((kind) => kind === "text");
  const hasGroups = repeatsName(lines[first]) && !repeatsName(lines[first + 1]);
  if (hasGroups && isWords(groups) && isWords(names) && values.some(isValue)) return first + 1;
  // Lines such as "Account;DE12" may be as wide as the table. Then its header is the line of words with a row
  // of a new shape under it.
  const later = lines.findIndex((line, at) => {
    const [own = [], next = []] = kinds.slice(at, at + 2);
    if (at <= first || !isFull(line) || own.some(isValue) || lines[at + 1]?.afterGap !== false) return false;
    if (
      !line.afterGap &&
      !isLabelled(first) &&
      !kinds[first]?.some(isValue) &&
      lines[first] &&
      isFull(lines[first])
    )
      return false;
    if (
      line.afterGap &&
      !namesRecords(lines[first]) &&
      (namesRecords(line) || (isLabelled(first) && isLabelled(at - 1) && !isLabelled(at)))
    )
      return true;
    const isLikeNext = (above: Kind[]): boolean =>
      next.every((kind, column) => !isValue(kind) || above[column] === kind);
    return (
      next.some(isValue) &&
      !kinds.slice(first, at).some((above, row) => !isLabelled(first + row) && isLikeNext(above))
    );
  });
  if (later >= 0) return later;
  // A narrower line right above the values is their header, under which they do not fit.
  return first > 0 && !lines[first]?.afterGap && evidenceOfHeader(lines.slice(first)) < 0 ? first - 1 : first;
}

/** Of a table without a header: only lines of a single cell, such as a title, come before its rows. */
function firstRowOf(lines: Line[]): number {
  return usualWidth(lines) > 2 ? lines.findIndex((line) => widthOf(line) > 1) : 0;
}

/**
 * Positive if the first line names the columns, negative if it is a row, and zero if nothing tells. A word over
 * values speaks for a header. A value over its like speaks for a row, and so does a word that its column repeats.
 */
function evidenceOfHeader(lines: Line[]): number {
  const [first, ...rest] = lines.slice(0, SAMPLE_LINES);
  if (!first || namesRecords(first) || isSeries(first.cells)) return 1;
  const rows = rest.filter(({ cells }) => `${cells}` !== `${first.cells}`);
  const sumOf = (vote: (cell: string, below: string[]) => number, among: Line[]): number =>
    first.cells.reduce(
      (sum, cell, at) =>
        sum +
        (cell
          ? vote(
              cell,
              among.flatMap(({ cells }) => cells[at] || []),
            )
          : 0),
      0,
    );
  const byKind = sumOf(
    (cell, below) => {
      const [own, kinds] = [kindOf(cell), below.map((each) => kindOf(each))];
      if (kinds.filter(isValue).length * 2 <= kinds.length) return 0;
      return isValue(own) && kinds.includes(own) ? -1 : 1;
    },
    rows.slice(0, ROWS_COMPARED - 1),
  );
  // A column may hold its own name once by chance, so it takes a second sign to go against the usual.
  const repeats = sumOf((cell, below) => below.filter((each) => each === cell).length, rows);
  return byKind || (repeats > 1 ? -1 : 0);
}

/** Columns may be named by counting: 0, 1, 2, or 2023, 2024, 2025. */
function isSeries(cells: string[]): boolean {
  const numbers = cells.filter((cell) => kindOf(cell) !== "text" && cell).map(Number);
  return numbers.length > 2 && numbers.every((number, at) => number === (numbers[0] ?? 0) + at);
}

/** A first row with no first cell, whose words all stand over numbers. */
function isUnits([first, second]: Line[]): boolean {
  const isUnit = (cell: string, at: number): boolean =>
    !/\d/.test(cell) && /^\W?\d/.test(second?.cells[at] ?? "");
  return first?.cells.every((cell, at) => !cell || (at > 0 && isUnit(cell, at))) ?? false;
}

/** The lines after the last gap, if each is a lone remark, or has words where every row starts with a value. */
function footerOf(lines: FilledLine[]): Line[] {
  const start = lines.findLastIndex(({ afterGap }) => afterGap);
  if (start < 1 || lines.length - start > MAX_FOOTER_LINES) return [];
  const rows = lines.slice(0, Math.min(start, ROWS_COMPARED));
  const startWithValues = rows.every(({ cells }) => isValue(kindOf(cells[0])));
  const isForeign = (line: Line): boolean => {
    const [first = ""] = line.cells;
    if (widthOf(line) === 1 && /^[#*]|:|\s\S+\s/.test(first)) return rows.every((row) => widthOf(row) > 1);
    return startWithValues && kindOf(first) === "text" && rows.every((row) => filledIn(row) > filledIn(line));
  };
  const footer = lines.slice(start);
  return footer.every(isForeign) ? footer : [];
}

function filledIn({ cells }: Line): number {
  return cells.filter(Boolean).length;
}

function rowOf(line: Line, columns: string[]): Row {
  const width = widthOf(line);
  return {
    where: line.where,
    cells: new Map(line.cells.flatMap((cell, at) => (cell && columns[at] ? [[columns[at], [cell]]] : []))),
    fault:
      width > columns.length
        ? `It has ${width} cells under ${columns.length} column names. Put quotes around a cell that holds the separator.`
        : undefined,
  };
}
