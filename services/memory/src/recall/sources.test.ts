import { expect, test } from "vitest";
import { searchIndex } from "../search/searcher.ts";
import { Mirrored } from "./mirror.ts";
import { SOURCES } from "./sources.ts";

const tasks = SOURCES.find(({ kind }) => kind === "task");

test("a withheld note on a task is not shown for starting like a readable one", async () => {
  const readable = "Report on the nightly audit of the production accounts, in the usual form: ";
  const notes = [{ text: "[Withheld]" }, { text: readable }];
  const board = async () => ({ tasks: [{ status: "open", notes }] });
  const shown = (text: string) => tasks.describe("t", { place: 1, text }, { scopes: ["swarm:read"] }, board);
  expect(await shown(readable)).toEqual({ id: "t", status: "open" });
  expect(await shown(`${readable}the till is 400 short`)).toBeUndefined();
});

test("a held call takes no part in another person's search, nor in how their words are corrected", async () => {
  const mirrored = new Mirrored();
  const by = { id: "a", name: "a" };
  const events = [
    [
      "held",
      "TaskPosted",
      { title: "a asks to call", notes: "halyad", gate: "call", scopes: ["person:ana"] },
    ],
    ["held", "TaskRefused", { notes: "Not that halyad" }],
    ["common", "TaskPosted", { title: "Order halyard" }],
  ];
  for (const [at, [stream, type, data]] of events.entries())
    mirrored.apply(tasks, { stream, type, data: { by, ...data }, position: at + 1, at });
  const foundBy = async (person: string) => {
    const { hits } = await searchIndex(mirrored.index, person, { query: "halyad", filters: {} });
    return [...new Set(hits.map(({ entry }) => entry.id))];
  };
  expect(await foundBy("ana")).toEqual(["held"]);
  expect(await foundBy("ben")).toEqual(["common"]);
  expect(await foundBy("owner")).toEqual(["common"]);
});
