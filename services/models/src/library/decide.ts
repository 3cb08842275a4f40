import { isDeepStrictEqual } from "node:util";
import { type OutputOf, type Refusal, refuse } from "@shoal/contracts";
import type { LibraryEvent } from "@shoal/contracts/models/events";
import { BUILT_IN_TAGS, type Model, type Tag } from "@shoal/contracts/models/library";
import type { Decision } from "@shoal/event-store";
import type { Library } from "./library.ts";

export const MAX_OWN_MODELS = 200;
export const MAX_OWN_TAGS = 100;

type Named = { name: string };

export function saveModel(library: Library, given: Model): Decision<LibraryEvent, OutputOf<"models_save">> {
  const { name } = given;
  const model: Model = { ...given, own: true };
  const before = library.models.get(name);
  if (before && !before.own) return builtIn("model", name);
  if (isDeepStrictEqual(before, model))
    return { events: [], result: { name, outcome: "unchanged", newTags: [] } };
  if (!before && library.list().filter(({ own }) => own).length >= MAX_OWN_MODELS) {
    return full("models", MAX_OWN_MODELS);
  }
  const known = library.tagNames();
  const newTags = model.tags.filter((tag) => !known.includes(tag));
  if (ownTagCount(library) + newTags.length > MAX_OWN_TAGS) return full("tags", MAX_OWN_TAGS);
  return {
    events: [{ type: "ModelSaved", stream: `model:${name}`, data: model }],
    result: { name, outcome: before ? "updated" : "added", newTags },
  };
}

export function retireModel(library: Library, { name }: Named): Decision<LibraryEvent, Named> {
  const model = library.models.get(name);
  if (!model) return refuse("not_found", "unknown_model", `Model not found: ${name}`);
  if (!model.own) return builtIn("model", name);
  return { events: [{ type: "ModelRetired", stream: `model:${name}`, data: { name } }], result: { name } };
}

export function saveTag(library: Library, tag: Tag): Decision<LibraryEvent, OutputOf<"models_save_tag">> {
  const { name, description } = tag;
  if (Object.hasOwn(BUILT_IN_TAGS, name)) return builtIn("tag", name);
  if (library.describedTags.get(name) === description)
    return { events: [], result: { name, outcome: "unchanged" } };
  const exists = library.tagNames().includes(name);
  if (!exists && ownTagCount(library) >= MAX_OWN_TAGS) return full("tags", MAX_OWN_TAGS);
  return {
    events: [{ type: "TagSaved", stream: `tag:${name}`, data: tag }],
    result: { name, outcome: exists ? "updated" : "added" },
  };
}

export function retireTag(library: Library, { name }: Named): Decision<LibraryEvent, Named> {
  if (Object.hasOwn(BUILT_IN_TAGS, name)) return builtIn("tag", name);
  if (!library.tagNames().includes(name)) return refuse("not_found", "unknown_tags", `Unknown tags: ${name}`);
  const holders = library.list([name]).map((model) => model.name);
  if (holders.length > 0) {
    return refuse(
      "conflict",
      "tag_in_use",
      `The tag ${name} is on ${holders.join(", ")}. Change or retire those first.`,
    );
  }
  return { events: [{ type: "TagRetired", stream: `tag:${name}`, data: { name } }], result: { name } };
}

function ownTagCount(library: Library): number {
  return library.tagNames().length - Object.keys(BUILT_IN_TAGS).length;
}

function builtIn(kind: string, name: string): Refusal {
  return refuse(
    "conflict",
    "built_in",
    `The ${kind} ${name} is built in, and cannot be changed or retired. Give your own another name.`,
  );
}

function full(kind: string, limit: number): Refusal {
  return refuse(
    "conflict",
    "library_full",
    `A library holds at most ${limit} ${kind} of your own. Retire one first.`,
  );
}

export function eraseEntries(
  _library: Library,
  saved: readonly { type: "ModelSaved" | "TagSaved"; name: string }[],
): Decision<LibraryEvent, null> {
  const events = saved.map(({ type, name }): LibraryEvent => {
    const kind = type === "ModelSaved" ? "model" : "tag";
    return { type: "EntryErased", stream: `${kind}:${name}`, data: { kind, name } };
  });
  return { events, result: null };
}
