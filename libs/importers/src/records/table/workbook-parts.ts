// What the library that reads a workbook's cells does not tell: their formats, and how much memory they would take.
import { posix } from "node:path";
import { Parser } from "htmlparser2";
import { builtInFormat, type Spelling, spellingFor } from "./number-formats.ts";

/** The XML files of a workbook, by their paths in its zip. */
export type Parts = Record<string, Buffer>;
type Attributes = Record<string, string | undefined>;

export interface SheetSurvey {
  /** The library fills in every cell up to the last one. NaN if an address is odd. */
  area: number;
  hasErrors: boolean;
  /** By row and column, from 0, for the cells whose numbers are not plain. */
  spellings: Spelling[][];
}

/** Gives the sheets by their names, and the parts without any format, from which the library reads bare numbers. */
export function survey(parts: Parts): { sheets: Map<string, SheetSurvey>; unformatted: Parts } {
  const paths = new Map<string | undefined, string>();
  let stylesPath = "";
  scan(parts["xl/_rels/workbook.xml.rels"], (_, { Id, Type = "", Target = "" }) => {
    const path = posix.resolve("/xl", Target).slice(1);
    paths.set(Id, path);
    if (Type.endsWith("/styles")) stylesPath = path;
  });
  const named: [name: string, path: string][] = [];
  let isFrom1904 = false;
  scan(parts["xl/workbook.xml"], (tag, { name = "", date1904, ...rest }) => {
    isFrom1904 ||= date1904 === "1" || date1904 === "true";
    const [, id] = Object.entries(rest).find(([attribute]) => attribute.endsWith(":id")) ?? [];
    if (tag === "sheet") named.push([name, paths.get(id) ?? ""]);
  });
  const byStyle = formatsIn(parts[stylesPath]).map((code) =>
    code ? spellingFor(code, isFrom1904 ? 1904 : 1900) : undefined,
  );
  const styles = `<styleSheet><cellXfs>${'<xf numFmtId="0"/>'.repeat(byStyle.length)}</cellXfs></styleSheet>`;
  return {
    unformatted: stylesPath ? { ...parts, [stylesPath]: Buffer.from(styles) } : parts,
    sheets: new Map(named.map(([name, path]) => [name, surveySheet(parts[path], byStyle)])),
  };
}

/** The number format of each style that a cell may name. */
function formatsIn(styles: Buffer | undefined): (string | undefined)[] {
  const custom = new Map<string, string | undefined>();
  const codes: (string | undefined)[] = [];
  let list = "";
  scan(styles, (tag, { numFmtId = "0", formatCode }) => {
    if (/^(numFmts|cellStyleXfs|cellXfs|dxfs)$/.test(tag)) list = tag;
    if (tag === "numFmt" && list === "numFmts") custom.set(numFmtId, formatCode);
    if (tag === "xf" && list === "cellXfs") codes.push(custom.get(numFmtId) ?? builtInFormat(numFmtId));
  });
  return codes;
}

function surveySheet(xml: Buffer | undefined, byStyle: readonly (Spelling | undefined)[]): SheetSurvey {
  const spellings: Spelling[][] = [];
  let [row, column, rows, columns, hasErrors] = [0, 0, 0, 1, false];
  scan(xml, (tag, { r, s, t }) => {
    if (tag === "row") [row, column] = [Number(r ?? row + 1), 0];
    if (tag === "c") {
      const [, letters, digits] = /^([A-Z]+)(\d+)$/.exec(r ?? "") ?? [];
      [row, column] = r === undefined ? [row, column + 1] : [Number(digits), columnNumber(letters)];
      hasErrors ||= t === "e";
      const spelling = byStyle[Number(s ?? 0)];
      if (spelling) spellings[row - 1] = Object.assign(spellings[row - 1] ?? [], { [column - 1]: spelling });
    }
    // A cell that only has a format is not filled in.
    if (tag === "v" || tag === "is") columns = Math.max(columns, column);
    rows = Math.max(rows, row);
  });
  return { area: rows * columns, hasErrors, spellings };
}

function columnNumber(letters = ""): number {
  return [...letters].reduce((sum, letter) => sum * 26 + letter.charCodeAt(0) - 64, 0);
}

/** Tags lose their namespace. */
function scan(xml: Buffer | undefined, onTag: (tag: string, attributes: Attributes) => void): void {
  const onopentag = (name: string, attributes: Attributes): void =>
    onTag(name.replace(/^.*:/, ""), attributes);
  new Parser({ onopentag }, { xmlMode: true }).end(xml?.toString());
}
