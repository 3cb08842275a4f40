import { PgDialect } from "drizzle-orm/pg-core";
import fc from "fast-check";
import { expect, test } from "vitest";
import { knowledge } from "../model/tables.ts";
import { matching, ordering } from "./compile.ts";

const recordSetIn = (space: string) => ({
  view: { model: knowledge, space, position: 1, clock: { now: 0, utcOffset: 0 } },
  shapes: [],
  shadowed: new Set(),
});

function statements(text: string, operator: string) {
  const where = ["name", "parent.name", "parent.tags", `fields.${text}`].map((field) => ({
    field,
    operator,
    // With a trigram, so that `~` may always use the index.
    value: `abc${text}`,
  }));
  const recordSet = recordSetIn(text);
  return [
    matching(recordSet, where),
    ...ordering(recordSet, [{ field: `fields.${text}`, desc: true }]).relations.flat(),
  ].map((statement) => new PgDialect().sqlToQuery(statement).sql);
}

test("what a caller wrote never changes a statement's text", () => {
  fc.assert(
    fc.property(fc.string(), fc.constantFrom("=", "!=", "~"), (text, operator) => {
      expect(statements(text, operator)).toEqual(statements("x", operator));
    }),
    { seed: 1 },
  );
});
