import { z } from "zod";
import { isObject } from "../json.ts";
import { atShortest } from "../mask.ts";
import { startOf } from "../time.ts";
import { normaliseRepo } from "./repo.ts";

/** Clients that build arguments from XML send a list as `{item: [...]}`. */
export function unwrapped(list: unknown): unknown {
  return isObject(list) && "item" in list ? [list.item].flat() : list;
}

/** A limit that masking cannot push a text over, so that whatever was stored can be imported again. */
export function atMost(maxChars: number): z.core.$ZodCheckMaxLength {
  return new z.core.$ZodCheckMaxLength({
    check: "max_length",
    maximum: maxChars,
    when: ({ value }) =>
      typeof value === "string" && value.length > maxChars && atShortest(value).length > maxChars,
  });
}

export function nonBlank(maxChars: number): z.ZodString {
  return z.string().trim().min(1, "must not be blank").check(atMost(maxChars));
}

export const uuid = z.guid("id must be a valid UUID").toLowerCase();
export const source = nonBlank(128);
export const noteKey = nonBlank(256);
const tag = z.string().check(atMost(256));
export const tags = z.preprocess(unwrapped, z.array(tag).max(1000)) as unknown as z.ZodType<
  string[],
  string[]
>;
/** A stored thing gathers tags over many saves, and its export has them all. */
export const gatheredTags = z.preprocess(unwrapped, z.array(tag)) as unknown as typeof tags;
export const repo = nonBlank(1024)
  .overwrite(normaliseRepo)
  .describe("A git remote in any spelling, else the main checkout's path");
/** For a write. Under `.`, which models like to send, a thing would belong to no repository and never be recalled. */
export const repoToStore = repo.refine(
  (name) => !/^\.\.?([/\\]|$)/.test(name),
  "must be the git remote or an absolute path, since the server does not know your working folder",
);
export const timestamp = z
  .string()
  .refine(
    (text) => !Number.isNaN(startOf(text)),
    "must be an ISO-8601 date or time, such as 2026-01-31T09:30:00Z",
  );
export const projectId = z
  .string()
  .regex(
    /^[A-Za-z0-9][\w.:-]{0,127}$/,
    "must be 1 to 128 letters, digits or ._:- and start with a letter or digit",
  );
export const file = nonBlank(4096).describe("Only sessions that changed a path that ends so");
export const branch = nonBlank(1024).describe("Only sessions on this git branch");
export const timeZone = nonBlank(64)
  .refine(isTimeZone, "must be an IANA time zone, such as Europe/Berlin")
  .describe('For words such as "yesterday": an IANA name. Default: the server\'s');

export const visibility = z.enum(["private", "shared"]);
export const anyProject = z.boolean().optional().describe("Look in every project, whatever project_id is");

/** These narrow what the caller may read, and never widen it. */
export const authorFilters = {
  author: nonBlank(128).optional().describe("Only what this person saved"),
  mine: z.boolean().optional().describe("true: only what the caller's person saved"),
  visibility: visibility.optional(),
};

function isTimeZone(name: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat("en", { timeZone: name }));
  } catch {
    return false;
  }
}
