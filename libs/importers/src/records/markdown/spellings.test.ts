import { expect, test } from "vitest";
import { parseNote } from "./note.ts";
import { Vault } from "./vault.ts";

test("a property takes its commonest spelling, and a vault is outdated once that changes under other notes", () => {
  const vault = new Vault({}, new Map());
  const changesAfter = (notes) => {
    for (const [path, text] of Object.entries<string>(notes))
      vault.put({ path, modifiedAt: 0, note: parseNote(text) });
    return Object.fromEntries(vault.takeChanges(() => {}).records.map(({ name, fields }) => [name, fields]));
  };
  expect(changesAfter({ "a.md": "---\nRating: 5\n---\n", "b.md": "rating:: 7\nown:: 1" })).toEqual({
    a: { rating: ["5"] },
    b: { rating: ["7"], own: ["1"] },
  });
  expect(changesAfter({ "b.md": "rating:: 7\nOwn:: 1" })).toEqual({ b: { rating: ["7"], Own: ["1"] } });
  expect(vault.isOutdated).toBe(false);
  expect(changesAfter({ "c.md": "Rating:: 1\nRATING:: 2" })).toEqual({ c: { Rating: ["1", "2"] } });
  expect(vault.isOutdated).toBe(true);
});
