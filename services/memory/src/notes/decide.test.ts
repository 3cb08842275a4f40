import { lifeCycleOf } from "@shoal/contracts/memory/notes";
import { expect, test } from "vitest";
import { Sanitizer } from "../saving/sanitizer.ts";
import { decideEdit, decideRemember } from "./decide.ts";
import { noteDraft } from "./draft.ts";

const NOW = Date.parse("2026-06-01");

/** Ana saves a note under the key `deploy`, while `given` is stored. */
function remember(given, text: string, { author = "ana", replaced = [], ...wishes } = {}) {
  const context = {
    project: "default",
    author,
    owner: "token",
    now: NOW,
    sanitizer: new Sanitizer("secret"),
  };
  const draft = noteDraft({ kind: "note", key: "deploy", text }, context);
  const supersedes = replaced.map(({ id }) => id);
  return decideRemember({ candidates: given, replaced }, { draft, supersedes, ...wishes }, NOW);
}

function stored(text: string, wishes = {}) {
  const { id, header } = remember([], text, wishes);
  return { id, header, digests: [] };
}

test("a new text under a key is the note's next revision, which keeps its pin and drops its expiry", () => {
  const old = stored("With capistrano.", { pinned: true, expiresAt: "2027-01-01T00:00:00Z" });
  const change = remember([old], "With kamal.");
  expect(change).toMatchObject({ id: old.id, outcome: "updated", retired: [], header: { revision: 2 } });
  expect(lifeCycleOf(change.header)).toEqual({ pinned: true });
});

test("the same text again changes nothing", () => {
  const old = stored("With kamal.");
  expect(remember([old], "With kamal.")).toMatchObject({ id: old.id, outcome: "unchanged", events: [] });
});

test.each([
  { earlier: "shared", mine: "shared", isRetired: true },
  { earlier: "shared", mine: "private", isRetired: false },
  { earlier: "private", mine: "shared", isRetired: false },
])("beside Bo's $earlier note, Ana's $mine one with its key is new", ({ earlier, mine, isRetired }) => {
  const bos = stored("With capistrano.", { author: "bo", visibility: earlier });
  expect(remember([bos], "With kamal.", { visibility: mine })).toMatchObject({
    outcome: "added",
    retired: isRetired ? [bos.id] : [],
  });
});

test("sharing a new text retires its author's private note, whose history stays private", () => {
  const old = stored("The password is in my drawer.");
  const change = remember([old], "Ask Ana.", { visibility: "shared" });
  expect(change).toMatchObject({ outcome: "added", retired: [old.id], header: { revision: 1 } });
});

test("a private note cannot supersede a shared one, nor any note another person's private one", () => {
  const [shared, hidden] = ["shared", "private"].map((visibility) =>
    stored("Old.", { author: "bo", visibility }),
  );
  expect(remember([], "New.", { replaced: [shared] })).toMatchObject({ refused: { code: "invalid_input" } });
  expect(remember([], "New.", { replaced: [hidden], visibility: "shared" })).toMatchObject({
    refused: { code: "not_found" },
  });
});

test("only its author or an admin edits a note, and a private one does not exist for anybody else", () => {
  const pin = (visibility: string, viewer) =>
    decideEdit(
      { note: stored("With kamal.", { visibility }), replaced: [] },
      { viewer, id: "", pinned: true, supersedes: [] },
      NOW,
    );
  expect(lifeCycleOf(pin("private", { person: "ana" }).header).pinned).toBe(true);
  expect(lifeCycleOf(pin("shared", { person: "bo", isAdmin: true }).header).pinned).toBe(true);
  expect(pin("shared", { person: "bo" })).toMatchObject({ refused: { kind: "forbidden" } });
  expect(pin("private", { person: "bo" })).toMatchObject({ refused: { kind: "not_found" } });
});
