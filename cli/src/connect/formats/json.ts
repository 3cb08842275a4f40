// jsonc-parser's own `modify` reformats the neighbours of an edit, and drops comments beside what it removes.
import {
  createScanner,
  getNodeValue,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser/lib/esm/main.js";
import { type ConfigEntry, type ConfigFormat, lineEnding, nested } from "./format.ts";

/** JSON, with the comments and trailing commas that editors allow. */
export const json: ConfigFormat = {
  seed(text, header = {}) {
    const eol = lineEnding(text);
    const seed = `${text && "\n"}${JSON.stringify(header, null, 2)}\n`;
    return rootOf(text) ? "" : seed.replaceAll("\n", eol);
  },

  find(text, entry) {
    const node = nodeOf(text, entry);
    return node && JSON.parse(JSON.stringify(getNodeValue(node)));
  },

  add(text, entry) {
    const chain = descend(text, entry.path);
    const parent = chain.at(-1) as Node;
    const depth = chain.length - 1;
    const [key, ...deeper] = entry.path.slice(depth);
    if (key === undefined && parent.type !== "array")
      throw new SyntaxError(`${entry.path.join(".")} is not a list`);
    const value = key === undefined ? entry.value : nested(deeper, leafOf(entry));
    const inside = text.slice(parent.offset + 1, endOf(parent) - 1);
    return {
      text: append(text, parent, key, value),
      trace: { depth, blank: inside.trim() ? undefined : inside },
    };
  },

  remove(original, entry, { depth, blank }) {
    const node = nodeOf(original, entry);
    if (!node) return original;
    let text = cut(original, node);
    for (let level = entry.path.length; level >= depth; level--) {
      const parent = descend(text, entry.path)[level];
      if (!parent || text.slice(parent.offset + 1, endOf(parent) - 1).trim()) continue;
      if (level > depth) text = cut(text, parent);
      else if (blank !== undefined) text = splice(text, parent.offset + 1, endOf(parent) - 1, blank);
    }
    return text;
  },

  show: (entry) => JSON.stringify(nested(entry.path, leafOf(entry)), null, 2),
};

function leafOf({ value, marker }: ConfigEntry): unknown {
  return marker === undefined ? value : [value];
}

function rootOf(text: string): Node | undefined {
  const errors: ParseError[] = [];
  // A space in place of a byte order mark keeps the offsets.
  const root = parseTree(text.replace(/^\uFEFF/, " "), errors, {
    allowTrailingComma: true,
    allowEmptyContent: true,
  });
  const [fault] = errors;
  if (!fault) return root;
  const line = text.slice(0, fault.offset).split("\n").length;
  throw new SyntaxError(`line ${line} is not valid JSON (${printParseErrorCode(fault.error)})`);
}

/** The root, and each level of `path` that exists. Of two equal keys the last counts, as for `JSON.parse`. */
function descend(text: string, path: readonly string[]): Node[] {
  const chain: Node[] = [];
  for (let node = rootOf(text); node; ) {
    const key = path[chain.length];
    if (key !== undefined && node.type !== "object")
      throw new SyntaxError(`${path.slice(0, chain.length).join(".") || "its top level"} is not an object`);
    chain.push(node);
    if (key === undefined) break;
    node = node.children?.findLast((property) => property.children?.[0]?.value === key)?.children?.[1];
  }
  return chain;
}

function nodeOf(text: string, { path, marker, value: item }: ConfigEntry): Node | undefined {
  const node = descend(text, path)[path.length];
  if (marker === undefined) return node;
  // One permission may be the start of another, so an item that is a text must match whole.
  const matches = (found: string): boolean =>
    typeof item === "string" ? found === item : found.includes(marker);
  const holdsMarker = ({ value, children = [] }: Node): boolean =>
    (typeof value === "string" && matches(value)) || children.some(holdsMarker);
  return node?.type === "array" ? node.children?.find(holdsMarker) : undefined;
}

/** Adds a last member. It goes last because Codex trusts a hook by its place in the list. */
function append(text: string, parent: Node, key: string | undefined, value: unknown): string {
  const eol = lineEnding(text);
  const unit = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  const outer = /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", parent.offset) + 1))?.[0] ?? "";
  const label = key === undefined ? "" : `${JSON.stringify(key)}: `;
  const member = `\n${label}${JSON.stringify(value, null, unit)}`.replaceAll("\n", eol + outer + unit);

  const closer = endOf(parent) - 1;
  const at = text.slice(0, closer).trimEnd().length;
  const last = parent.children?.at(-1);
  if (at === parent.offset + 1) return splice(text, at, closer, member + eol + outer);
  if (!last) return splice(text, at, at, member);
  if (commaAfter(text, last) !== undefined) return splice(text, at, at, `${member},`);
  return splice(splice(text, at, at, member), endOf(last), endOf(last), ",");
}

/** Takes out a member, its comma and the white space before it. Comments stay. */
function cut(text: string, node: Node): string {
  const member = node.parent?.type === "property" ? node.parent : node;
  const siblings = member.parent?.children ?? [];
  const previous = siblings[siblings.indexOf(member) - 1];
  const comma = commaAfter(text, member) ?? (previous && commaAfter(text, previous));

  const [head, tail] = [text.slice(0, member.offset), text.slice(endOf(member))];
  const before = comma !== undefined && comma < head.length ? splice(head, comma, comma + 1, "") : head;
  const inTail = (comma ?? -1) - endOf(member);
  const after = inTail >= 0 ? splice(tail, inTail, inTail + 1, "") : tail;
  // Without its line break, a comment before the member would swallow what follows on the member's line.
  const needsBreak =
    endsInLineComment(before.slice(previous ? endOf(previous) : member.parent?.offset)) &&
    !/^[ \t]*\r?\n/.test(after);
  return (needsBreak ? before : before.trimEnd()) + after;
}

function endsInLineComment(gap: string): boolean {
  return (
    gap
      .match(/\/\*.*?\*\/|\/\/[^\n]*|,/gs)
      ?.at(-1)
      ?.startsWith("//") ?? false
  );
}

function commaAfter(text: string, node: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(node));
  scanner.scan();
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
}

function endOf({ offset, length }: Node): number {
  return offset + length;
}

function splice(text: string, from: number, to: number, insert: string): string {
  return text.slice(0, from) + insert + text.slice(to);
}
