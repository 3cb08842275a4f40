import fc from "fast-check";
import { expect, test } from "vitest";
import { commonCount, subjectsOf } from "./note.ts";
import { review } from "./review.ts";

const notesOf = (texts: string[]) => texts.map((text, n) => ({ id: `${n}`, text, time: 0, source: "note" }));

test("a note competes exactly if a newer one has half of the shorter one's words", () => {
  const text = fc
    .array(fc.nat(30), { minLength: 1, maxLength: 6 })
    .map((words) => words.map((n) => `w${n}`).join(" "));
  const competes = (texts: string[], older: number) =>
    texts.slice(0, older).some((newer) => {
      const [one, other] = [subjectsOf(newer), subjectsOf(texts[older])];
      return 2 * commonCount(one, other) >= Math.min(one.size, other.size);
    });
  fc.assert(
    fc.property(fc.array(text, { maxLength: 30 }), (texts) => {
      const found = review(notesOf(texts), 0, Infinity).competing.map(({ older }) => Number(older.id));
      expect(found).toEqual([...texts.keys()].filter((older) => competes(texts, older)));
    }),
    { seed: 1 },
  );
});

test("a word that many notes hold still counts between two that share a rare one", () => {
  const others = Array.from({ length: 60 }, (_, n) => `server a${n} b${n}`);
  const { competing } = review(
    notesOf([...others, "server port 4000 winch", "server port 5000 crane"]),
    0,
    50,
  );
  expect(competing.map(({ newer, older }) => [newer.id, older.id])).toEqual([["60", "61"]]);
});
