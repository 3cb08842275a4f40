import { expect, test } from "vitest";
import { FORMATTERS } from "./formats.ts";

const headingsOf = (fields: object, query = {}) =>
  FORMATTERS.table({ count: 1, query, results: [{ id: "1", name: "Ana", fields }] })
    .split("\n")[0]
    .split(/ +/);

test("a table shows a row's name once, unless the column differs or was selected", () => {
  expect(headingsOf({ Name: "Ana", Owner: "Ana" })).toEqual(["ID", "NAME", "OWNER"]);
  expect(headingsOf({ Title: "Dr" })).toEqual(["ID", "NAME", "TITLE"]);
  expect(headingsOf({ Title: "Ana" }, { select: ["name", "Title"] })).toEqual(["ID", "NAME", "TITLE"]);
});
