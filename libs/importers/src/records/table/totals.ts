// A row of totals would double every sum. Its numbers add up those above it, but so may a real row's, as a refund
// does the expenses. So it must also look unlike a row: by its word, or by leaving empty what every row fills.
import { numbersIn } from "./numbers.ts";
import type { Line } from "./table.ts";

const TOTAL_WORD =
  /^((grand |sub-?|sous-)?total(s|e|t|es|i| général| general| geral)?|sum|(gesamt|zwischen)?summe|gesamt(ergebnis)?|(sub|eind)?totaal|sum+a|razem|celkem|yhteensä|összesen|toplam|итого|всего|[合小总總][計计]|합계):?$/iu;
const DIGITS_BEYOND_CHANCE = 4;

/** `endsInTotals` is what the user says. `doubtful` is a last row that may hold totals, or may not. */
export function totalsIn(lines: Line[], endsInTotals?: boolean): { totals: Line[]; doubtful?: Line } {
  if (endsInTotals === false) return { totals: [] };
  const totals: Line[] = [];
  const rows: Line[] = [];
  let groupStart = 0;
  for (const line of lines.slice(0, -1)) {
    const isCandidate = isNamed(line) && labelsOf(line).length === 1;
    const group = isCandidate ? rows.slice(groupStart) : [];
    // In a full row, "Total" after the first cell is a category, as in statistics by year and sex.
    const isSubtotal =
      isCandidate &&
      (TOTAL_WORD.test(line.cells[0] ?? "") || hasGap(line, group)) &&
      digitsAddedUp(line, group) > 0;
    (isSubtotal ? totals : rows).push(line);
    if (isCandidate) groupStart = rows.length;
  }

  const last = lines.at(-1);
  if (!last || rows.length === 0) return { totals };
  if (endsInTotals) return { totals: [...totals, last] };
  if (!last.cells.some((cell) => numbersIn(cell))) return { totals };
  const labels = labelsOf(last);
  if (labels.length > 1 && !isNamed(last)) return { totals };
  const digits = Math.max(
    digitsAddedUp(last, rows),
    groupStart > 0 ? digitsAddedUp(last, rows.slice(groupStart)) : 0,
  );
  const isNameless = labels.length === 0 && !last.cells[0] && rows.every(({ cells }) => cells[0]);
  const isTotal = isNamed(last)
    ? digits > 0 || (labels.length === 1 && hasGap(last, rows))
    : hasGap(last, rows) && digits >= (isNameless ? 1 : DIGITS_BEYOND_CHANCE);
  if (isTotal) return { totals: [...totals, last] };
  return { totals, doubtful: isNamed(last) || digits > 0 ? last : undefined };
}

function isNamed({ cells }: Line): boolean {
  return cells.some((cell) => TOTAL_WORD.test(cell));
}

function labelsOf({ cells }: Line): string[] {
  return cells.filter((cell) => cell && !numbersIn(cell));
}

/** The significant digits of the longest number in `line` that adds up its column of `rows`. */
function digitsAddedUp(line: Line, rows: Line[]): number {
  if (rows.length < 2 && !isNamed(line)) return 0;
  // The first column is the label's, and often counts the rows.
  const sums = line.cells.filter((cell, at) => at > 0 && addsUp(cell, rows, at));
  return sums.reduce((most, sum) => Math.max(most, sum.replace(/\D/g, "").replace(/^0+|0+$/g, "").length), 0);
}

function addsUp(cell: string, rows: Line[], column: number): boolean {
  const totals = numbersIn(cell);
  if (!totals) return false;
  const addends = rows.map(({ cells }) => numbersIn(cells[column] ?? ""));
  return (["point", "comma"] as const).some((decimal) => {
    const total = Number(totals[decimal]);
    const numbers = addends.map((each) => Number(each?.[decimal] ?? 0)).filter(Boolean);
    const sum = numbers.reduce((a, b) => a + b, 0);
    // A spreadsheet adds the exact values, and may show each of them rounded.
    const places = totals[decimal]?.split(".")[1]?.length ?? 0;
    const slack = places > 0 ? Math.sqrt(numbers.length) * 10 ** -places * 0.6 : 1e-9;
    return total !== 0 && numbers.length >= Math.min(2, rows.length) && Math.abs(sum - total) <= slack;
  });
}

/** It leaves a column empty that every row fills. */
function hasGap(line: Line, rows: Line[]): boolean {
  return rows[0]?.cells.some((_, at) => !line.cells[at] && rows.every(({ cells }) => cells[at])) ?? false;
}
