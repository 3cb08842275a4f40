import { CsvError, parse } from "csv-parse/sync";
import { unreadable } from "../../files/input-file.ts";
import { type Layout, tableOf } from "./grid.ts";
import { type Line, type Table, tidy } from "./table.ts";

/** Of two that fit equally well, the first wins: text and amounts hold commas more often than the others. */
const DELIMITERS = ["\t", ";", "|", ","];
const SAMPLE_LINES = 100;
const SAMPLE_CHARS = 256 * 1024;

/** Reads CSV or TSV as spreadsheets save it and people type it. */
export function parseDelimited(source: string, layout?: Layout): Table {
  const declared = /^"?sep=(.)"?$/m.exec(source.slice(0, 10));
  // That line, or a code fence from a chat, is blanked, so that the others keep their numbers.
  const text = source.slice(declared?.[0].length).replace(/^```\w*(?=\n)|\n```\s*$/g, "");
  const delimiter = declared?.[1] ?? delimiterOf(text);
  return { ...tableOf(linesOf(text, delimiter), layout), delimiter };
}

function linesOf(text: string, delimiter: string): Line[] {
  const lines: Line[] = [];
  let number = 1;
  const keep = (record: string[], info: { lines: number }): null => {
    lines.push({ where: `line ${number}`, cells: record.map(tidy) });
    number = info.lines + 1;
    return null;
  };
  try {
    const lenient = { relax_column_count: true, relax_quotes: true, ltrim: delimiter !== "\t" };
    parse(text, { ...lenient, delimiter, record_delimiter: "\n", on_record: keep });
    return lines;
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    throw unreadable(`A quote in line ${number} is not closed, so the rows after it cannot be told apart.`);
  }
}

/** A line counts for a delimiter if it has it, and again if it has as many as the line above. */
function delimiterOf(text: string): string {
  const unquoted = text.slice(0, SAMPLE_CHARS).replace(/"[^"]*"/g, "x");
  const lines = unquoted.split("\n", SAMPLE_LINES).filter((line) => line.trim());
  const scores = DELIMITERS.map((delimiter) => {
    const widths = lines.map((line) => line.split(delimiter).length);
    const cut = widths.filter((width) => width > 1).length;
    const agreeing = widths.filter((width, at) => width > 1 && width === widths[at - 1]).length;
    const isPlausible = cut * 2 > lines.length || widths[0] !== 1 || (agreeing > 0 && widths.at(-1) !== 1);
    return { delimiter, score: isPlausible ? cut + agreeing : 0 };
  });
  const [best] = scores.sort((a, b) => b.score - a.score);
  return best?.score ? best.delimiter : ",";
}
