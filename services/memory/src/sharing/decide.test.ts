import fc from "fast-check";
import { expect, test } from "vitest";
import { ownIdOf } from "../catalogue/ids.ts";
import { authorOf, isShared, mayRead } from "../catalogue/visibility.ts";
import { decideForget } from "../forgetting/decide.ts";
import { decideEdit, decideRemember } from "../notes/decide.ts";
import { noteDraft } from "../notes/draft.ts";
import { Sanitizer } from "../saving/sanitizer.ts";
import { decideShare, decideShareMany } from "./decide.ts";

const PEOPLE = ["owner", "ana", "ben"];
const visibility = fc.constantFrom("private", "shared");
const common = { person: fc.constantFrom(...PEOPLE), target: fc.nat(5) };
const action = fc.oneof(
  {
    weight: 4,
    arbitrary: fc.record({
      ...common,
      type: fc.constant("remember"),
      text: fc.constantFrom("Ship with kamal", "Ship with helm", "Ship by hand"),
      key: fc.constantFrom("deploy", "Deploy", undefined),
      repo: fc.constantFrom("example.test/api", undefined),
      visibility: fc.option(visibility, { nil: undefined }),
      supersedes: fc.boolean(),
    }),
  },
  fc.record({ ...common, type: fc.constantFrom("share", "shareMany", "forget", "edit"), visibility }),
);

/** Decides on all that is stored, whoever wrote it, so that only the deciders keep people apart. */
function decide(notes, { type, person, target, visibility, ...given }, now: number) {
  const viewer = { person, isAdmin: false };
  const note = notes[target % notes.length];
  const context = { project: "default", author: person, owner: "token", now, sanitizer: new Sanitizer() };
  if (type === "share") return decideShare(note, { viewer, visibility });
  if (type === "shareMany") return decideShareMany(notes, { person, visibility });
  if (type === "forget") return decideForget(note, { viewer }, now);
  if (type === "edit")
    return decideEdit({ note, replaced: [] }, { viewer, pinned: true, supersedes: [] }, now);
  const { text, key, repo } = given;
  const replaced = given.supersedes && note ? [note] : [];
  const input = { draft: noteDraft({ kind: "note", text, key, repo }, context), visibility, isInTeam: true };
  return decideRemember(
    { candidates: notes, replaced },
    { ...input, supersedes: replaced.map(({ id }) => id) },
    now,
  );
}

/** Calls `check` with each change to a note: who made it and how, and the note before and after. */
function forEveryChange(check) {
  const property = fc.property(fc.array(action, { maxLength: 12, size: "max" }), (actions) => {
    const notes = new Map();
    for (const [now, each] of actions.entries()) {
      const { events = [] } = decide([...notes.values()], each, now);
      for (const { type, stream: id, data } of events.filter(({ type }) => type !== "MessagesStored")) {
        const before = notes.get(id);
        const after = type === "MemorySaved" ? { id, header: data } : { ...before, forgottenAt: now };
        check(each, before?.header, after.header, type);
        notes.set(id, after);
      }
    }
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
}

test("all that anybody can do to another's note is to supersede a shared one, under their own name", () => {
  let superseded = 0;
  forEveryChange(({ person }, before, after, type) => {
    expect(authorOf(after)).toBe(before ? authorOf(before) : person);
    if (authorOf(after) === person) return;
    superseded++;
    expect([type, mayRead(person, before), after.metadata.superseded_by_author]).toEqual([
      "MemorySaved",
      true,
      person,
    ]);
    expect({ ...after, metadata: {} }).toEqual({ ...before, metadata: {} });
  });
  expect(superseded).toBeGreaterThan(20);
});

test("saving a note exposes no earlier text, and saving a private one shows in nothing that stays shared", () => {
  forEveryChange(({ type, visibility }, before, after) => {
    if (type !== "remember") return;
    if (visibility === "private") expect(isShared(after)).toBe(false);
    if (before && !isShared(before) && isShared(after))
      expect([visibility, after.revision]).toEqual(["shared", 1]);
  });
});

test("a person's ids are their own: the same each time, kept when given again, and nobody else's", () => {
  fc.assert(
    fc.property(fc.uuid({ version: 4 }), (given) => {
      const ids = PEOPLE.map((person) => ownIdOf(person, given));
      expect([ids[0], new Set(ids).size]).toEqual([given, PEOPLE.length]);
      for (const [at, person] of PEOPLE.entries()) {
        expect(ownIdOf(person, ids[at])).toBe(ids[at]);
        for (const theirs of ids.slice(1).filter((id) => id !== ids[at]))
          expect(ownIdOf(person, theirs)).not.toBe(theirs);
      }
    }),
    { seed: 1 },
  );
});
