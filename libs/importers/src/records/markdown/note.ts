import { withoutPrivate } from "@shoal/contracts/memory/private";
import { MAX_LABEL_CHARS } from "@shoal/contracts/queries/records";
import { withoutShoalContext } from "../../conversations/markup.ts";
import { type Property, splitFrontMatter } from "./front-matter.ts";
import { inlineFieldsOf } from "./inline-fields.ts";
import { linkIn, type Passage, passagesOf } from "./syntax.ts";

const TAG_KEYS = /^tags?$/i;
const ALIAS_KEYS = /^alias(es)?$/i;
const CHECKBOX = /^\[(.)\]\s+/u;
const BLOCK_ID = /\s\^([a-z\d-]+)$/i;
/** The dates of the Tasks plugin, under the names that Dataview gives them. */
const DATE_SIGNS = {
  "📅": "due",
  "📆": "due",
  "🗓": "due",
  "✅": "completion",
  "➕": "created",
  "🛫": "start",
  "⏳": "scheduled",
  "⌛": "scheduled",
};
const SIGNED_DATE = new RegExp(
  `(${Object.keys(DATE_SIGNS).join("|")})\\uFE0F? ?(\\d{4}-\\d\\d-\\d\\d)`,
  "gu",
);
/** Each level of a nested tag becomes a tag of its own. */
const MAX_TAG_LEVELS = 20;
export const TAG_LIMITS = `A tag has at most ${MAX_LABEL_CHARS} characters and ${MAX_TAG_LEVELS} levels.`;

/** What a note and a checkbox in it both have. */
export interface Annotated {
  tags: string[];
  /** What its links name, as written. */
  targets: string[];
  /** Each name once. */
  properties: Property[];
}

export interface Checkbox extends Annotated {
  /** Without its fields, so that it stays the same when it is ticked or put off. */
  text: string;
  /** The character between its brackets. */
  status: string;
  /** The heading above it. */
  section?: string;
  blockId?: string;
}

export interface Note extends Annotated {
  body: string;
  aliases: string[];
  checkboxes: Checkbox[];
  /** How many tags were left out for exceeding `TAG_LIMITS`. */
  oversizedTags: number;
  /** Why the front matter was left in the text. */
  fault?: string;
}

/** Reads a note as Obsidian and Dataview do. */
export function parseNote(text: string): Note {
  const { properties: declared, fault, rest } = splitFrontMatter(withoutPrivate(text));
  const content = withoutShoalContext(rest);
  const passages = passagesOf(content);
  const checkboxes: Checkbox[] = [];
  const inline: Property[][] = [];
  let section: string | undefined;
  for (const passage of passages) {
    if (passage.kind === "heading") section = passage.source.slice(0, MAX_LABEL_CHARS);
    if (passage.kind === "list item" && CHECKBOX.test(passage.source))
      checkboxes.push({ ...checkboxOf(passage), section });
    else inline.push(passage.source.split("\n").flatMap((line) => inlineFieldsOf(line).fields));
  }

  const written = distinctTags([
    ...declared.flatMap(([name, values]) =>
      TAG_KEYS.test(name) ? values.flatMap((tags) => tags.split(/[\s,]+/)) : [],
    ),
    ...passages.flatMap(({ tags }) => tags),
  ]);
  const tags = written.filter(isWithinLimits);
  return {
    body: content.trim(),
    tags,
    targets: [
      ...passages.flatMap(({ targets }) => targets),
      ...declared.flatMap(([, values]) => values.flatMap((value) => linkIn(value) ?? [])),
    ],
    properties: merged([...declared, ...inline.flat()]),
    aliases: declared.flatMap(([name, values]) => (ALIAS_KEYS.test(name) ? values : [])),
    checkboxes,
    oversizedTags: written.length - tags.length,
    fault,
  };
}

function checkboxOf({ source, tags, targets }: Passage): Checkbox {
  const [box = "", status = ""] = CHECKBOX.exec(source) ?? [];
  const lines = source.slice(box.length).replace(BLOCK_ID, "").split("\n").map(inlineFieldsOf);
  const text = lines.map(({ rest }) => rest).join(" ");
  const dates = [...text.matchAll(SIGNED_DATE)].map(
    ([, sign, day = ""]): Property => [DATE_SIGNS[sign as keyof typeof DATE_SIGNS], [day]],
  );
  return {
    text: text.replace(SIGNED_DATE, "").replace(/\s+/g, " ").trim(),
    status,
    blockId: BLOCK_ID.exec(source)?.[1],
    tags: distinctTags(tags).filter(isWithinLimits),
    targets,
    properties: merged([...lines.flatMap(({ fields }) => fields), ...dates]),
  };
}

/** A key that is written again adds to its values. Tags are no field. */
function merged(properties: readonly Property[]): Property[] {
  const byName = new Map<string, string[]>();
  for (const [given, values] of properties) {
    if (TAG_KEYS.test(given)) continue;
    const all = byName.get(given) ?? [];
    for (const value of values) all.push(value);
    byName.set(given, all);
  }
  return [...byName];
}

function isWithinLimits(tag: string): boolean {
  return tag.length <= MAX_LABEL_CHARS && tag.split("/").length <= MAX_TAG_LEVELS;
}

/** Tags that differ only in case are one. */
function distinctTags(tags: string[]): string[] {
  const tidy = tags.map((tag) => tag.replace(/^#/, "").split("/").filter(Boolean).join("/")).filter(Boolean);
  return [...new Map(tidy.toReversed().map((tag) => [tag.toLowerCase(), tag])).values()].reverse();
}
