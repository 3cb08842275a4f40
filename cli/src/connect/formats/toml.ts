import { isDeepStrictEqual } from "node:util";
import { parse, stringify, TomlError } from "smol-toml";
import { type ConfigEntry, type ConfigFormat, lineEnding, nested } from "./format.ts";

type Table = Record<string, unknown>;

/** An entry is a table at the end of the file. Each edit is parsed again, and must have changed nothing else. */
export const toml: ConfigFormat = {
  seed: (text) => (text && !text.endsWith("\n") ? lineEnding(text) : ""),
  find: (text, { path }) => structuredClone(tableAt(read(text), path)),

  add(original, entry) {
    const eol = lineEnding(original);
    const text = original + `${original && "\n"}${toml.show(entry)}\n`.replaceAll("\n", eol);
    checkEdit(original, text, entry);
    return { text, trace: { depth: 0 } };
  },

  remove(original, entry) {
    const name = entry.path.map((key) => `["']?${key}["']?`).join("\\s*\\.\\s*");
    // Codex adds tables under ours, such as a tool's approval.
    const ours = new RegExp(`^\\uFEFF?\\s*\\[\\s*${name}\\s*[.\\]]`);
    let text = "";
    for (const table of original.split(/^(?=[ \t]*\[)/m)) {
      if (!ours.test(table)) text += table;
      else text = text.replace(/(?<=^|\n)\r?\n$/, "") + trailingComments(table);
    }
    checkEdit(original, text, entry);
    if (toml.find(text, entry) !== undefined) throw inlineTable(entry);
    return text;
  },

  show: ({ path, value }) => stringify(nested(path, value)).trim(),
};

function read(text: string): Table {
  try {
    return parse(text.replace(/^\uFEFF/, ""), { integersAsBigInt: "asNeeded" });
  } catch (error) {
    // The parser's own message quotes the line, which may hold a key.
    throw error instanceof TomlError ? new SyntaxError(`line ${error.line} is not valid TOML`) : error;
  }
}

function tableAt(root: Table, path: readonly string[]): Table | undefined {
  return path.reduce<Table | undefined>((table, key) => table?.[key] as Table | undefined, root);
}

/** Comments at a table's end are left out of it, since they introduce the next table. */
function trailingComments(table: string): string {
  const lines = table.split(/(?<=\n)/);
  return lines.slice(lines.findLastIndex((line) => !/^\s*(#|$)/.test(line)) + 1).join("");
}

function checkEdit(before: string, after: string, entry: ConfigEntry): void {
  const rest = (text: string): Table => {
    const [group = "", name = ""] = entry.path;
    const root = read(text);
    return { ...root, [group]: { ...tableAt(root, [group]), [name]: undefined } };
  };
  const expected = rest(before);
  try {
    if (isDeepStrictEqual(rest(after), expected)) return;
  } catch {
    // The original parsed, so it is the edit that does not fit.
  }
  throw inlineTable(entry);
}

function inlineTable({ path: [group] }: ConfigEntry): SyntaxError {
  return new SyntaxError(`${group} is not written as one [${group}.NAME] table for each entry`);
}
