// Who may read and change a conversation or a note. Every query, search scope and command takes its answer from here.
import { type Caller, hasScope, OWNER_PERSON, personOf, type Refusal, refuse } from "@shoal/contracts";
import type { Header, Visibility } from "@shoal/contracts/memory/events";
import { type SQL, sql } from "drizzle-orm";
import { memories } from "./tables.ts";

/** The person that a call acts for. */
export interface Viewer {
  space: string;
  person: string;
  /** An admin may change more than others, but reads no more. */
  isAdmin: boolean;
}

/** A header, a row of the catalogue or an entry of the search index. */
export interface Authored {
  author?: string;
  visibility?: Visibility | null;
}

export type Attribution = Pick<Header, "author" | "visibility">;

/** Also the answer for another person's private thing, which must look as if it did not exist. */
export const NOT_FOUND: Refusal = refuse(
  "not_found",
  "not_found",
  "Memory holds nothing with this id. Take an id from memory_search or memory_list.",
);

export function viewerOf({ space, caller }: { space: string; caller: Caller }): Viewer {
  return { space, person: personOf(caller), isAdmin: hasScope(caller, "admin") };
}

export function authorOf({ author }: Authored): string {
  return author ?? OWNER_PERSON;
}

/** Events leave the owner's name out, as did those from before there were people. */
export function authorInEvents(person: string): string | undefined {
  return person === OWNER_PERSON ? undefined : person;
}

export function isShared({ visibility }: Authored): boolean {
  return visibility === "shared";
}

export function mayRead(person: string, thing: Authored): boolean {
  return isShared(thing) || authorOf(thing) === person;
}

/** `mayRead`, of a row of `memories`. */
export function readableBy({ space, person }: Viewer): SQL {
  return sql`(${memories.space} = ${space} and (${memories.author} = ${person} or ${memories.visibility} = 'shared'))`;
}

export function writtenBy({ space, person }: Pick<Viewer, "space" | "person">): SQL {
  return sql`(${memories.space} = ${space} and ${memories.author} = ${person})`;
}

/** Nothing if the viewer is the thing's author or an admin. */
export function refuseChange(viewer: Viewer, thing: Authored): Refusal | undefined {
  return viewer.isAdmin ? undefined : refuseUnlessAuthor(viewer.person, thing, "or an admin ");
}

export function refuseUnlessAuthor(person: string, thing: Authored, orElse = ""): Refusal | undefined {
  if (authorOf(thing) === person) return undefined;
  if (!isShared(thing)) return NOT_FOUND;
  return refuse("forbidden", "not_author", `Only ${authorOf(thing)}, who saved it, ${orElse}can do this.`);
}

/** What a reply says of a thing's author. Someone who works alone has only the owner's private things, and sees none. */
export function attributionOf(thing: Authored): Attribution | undefined {
  const author = authorOf(thing);
  if (isShared(thing)) return { author, visibility: "shared" };
  return author === OWNER_PERSON ? undefined : { author, visibility: "private" };
}
