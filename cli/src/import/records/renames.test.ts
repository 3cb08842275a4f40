import { fingerprintOf } from "@shoal/importers/records/fingerprint";
import { expect, test } from "vitest";
import { renamesIn } from "./renames.ts";

const words = (stem: string, length: number) => Array.from({ length }, (_, at) => stem + at).join(" ");

/** A note is its text, or its text and its file. */
function renames(before, after, more = []) {
  const notes = (all) =>
    Object.entries(all).map(([id, note]) => ({ id, fingerprint: fingerprintOf(...[note].flat()) }));
  const stored = new Map(notes(before).map(({ id, fingerprint }) => [id, `digest:${fingerprint}`]));
  const records = [...notes(after), ...more];
  return Object.fromEntries(renamesIn({ workspace: "w", kind: "markdown", records }, stored));
}

test("a note is known by its file, its text or most of its text, and its checkboxes follow it", () => {
  const [plan, other] = [words("plan", 80), words("other", 80)];
  expect(renames({ a: ["one", "file"] }, { b: ["two", "file"] })).toEqual({ b: "a" });
  expect(renames({ a: ["one", "file"] }, { b: ["one", "copy"] })).toEqual({ b: "a" });
  expect(
    renames({ a: plan }, { b: `New start. ${plan} ${words("end", 15)}`, c: other }, [
      { id: "b#1", parentId: "b" },
    ]),
  ).toEqual({ b: "a", "b#1": "a#1" });
  expect(renames({ a: plan }, { c: other })).toEqual({});
});

test("notes that share only a template, or are empty, are no renames", () => {
  const day = (stem: string) => `${words("template", 100)} ${words(stem, 10)}`;
  expect(renames({ mon: day("m"), tue: day("t") }, { tue: day("t"), wed: day("w") })).toEqual({});
  expect(renames({ a: "", b: "" }, { c: "" })).toEqual({});
});
