import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { scan } from "../text/words.ts";
import { Lexicon } from "./lexicon.ts";
import { countOf, docOf, Postings } from "./postings.ts";
import { RecentTexts } from "./recent-texts.ts";
import { SearchIndex } from "./search-index.ts";

const seeded = { seed: 1 };

test("postings give back what was added", () => {
  fc.assert(
    fc.property(
      fc.array(fc.array(fc.constantFrom(1, 2, 9), { maxLength: 5 }), { maxLength: 3000, size: "max" }),
      (docs) => {
        const postings = new Postings();
        for (const [doc, terms] of docs.entries()) for (const term of terms) postings.add(term, doc);
        const read = [...postings.read(2, { has: () => true })].flatMap((posting) =>
          Array(countOf(posting)).fill(docOf(posting)),
        );
        expect(read).toEqual(docs.flatMap((terms, doc) => terms.filter((term) => term === 2).map(() => doc)));
      },
    ),
    { ...seeded, numRuns: 20 },
  );
});

test("a lexicon numbers terms as a map would, whether it has met their spelling or not", () => {
  const lexicon = new Lexicon();
  const ids = new Map<string, number>();
  const many = Array.from({ length: 5000 }, (_, n) => `word${n}`).join(" ");
  for (const text of [
    many,
    ...fc.sample(fc.string({ unit: "grapheme" }), seeded),
    ...fc.sample(fc.string(), seeded),
  ]) {
    const expected: number[] = [];
    scan(text, ({ term, parts }) => {
      for (const each of [term, ...parts])
        expected.push(ids.set(each, ids.get(each) ?? ids.size + 1).get(each));
    });
    const read: number[] = [];
    for (const again of [text, text]) lexicon.read(again, (id) => read.push(id));
    expect(read).toEqual([...expected, ...expected]);
  }
  expect(lexicon.startingWith("word4").sort()).toEqual(
    [...ids.keys()].filter((term) => term.startsWith("word4")).sort(),
  );
});

test("a handle gives back its own text or nothing, and the oldest are dropped", () => {
  const recent = new RecentTexts([], 300_000);
  const texts = Array.from({ length: 400 }, (_, n) => `${n}`.padEnd(n % 100 === 50 ? 50_000 : 999, "語"));
  const read = texts.map((text) => recent.keep(text)).map((handle) => recent.read(handle));
  expect(read.filter((text, n) => text !== undefined && text !== texts[n])).toEqual([]);
  expect([read[0], read[350], read[351]]).toEqual([undefined, undefined, texts[351]]);

  const copy = new RecentTexts(recent.snapshot().map((array) => array.slice()));
  const handle = copy.keep("one more");
  expect(handle).toBe(recent.keep("one more"));
  for (let each = 0; each <= handle; each++) expect(copy.read(each)).toBe(recent.read(each));
});

test("a large event that is read ahead lets other work run, and is indexed as if it were not", async () => {
  const text = (count: number) =>
    Array.from({ length: count }, (_, n) => `theWord${n.toString(26)} the`).join(" ");
  const step = {
    index: 0,
    kind: "command",
    key: "k",
    after: 1,
    text: `cd x && ${text(4000)} | tail`,
    output: text(99),
  };
  const messages = [text(6000), text(9)].map((each) => ({ role: "user", text: each }));
  const events = [
    { type: "MemorySaved", data: { kind: "conversation", tags: [], time: 0, metadata: {} } },
    { type: "MessagesStored", data: { from: 0, revision: 1, messages, digests: ["a", "b"] } },
    { type: "StepsStored", data: { steps: [step] } },
  ].map((event) => ({ stream: "s", at: 0, ...event }));
  const [plain, ahead] = [new SearchIndex(), new SearchIndex()];
  for (const event of events) plain.apply(event);

  // Each look at the clock finds a slice used up.
  let time = 0;
  const clock = vi.spyOn(performance, "now").mockImplementation(() => 10 * time++);
  onTestFinished(() => clock.mockRestore());
  let sizeSeenMeanwhile: number | undefined;
  setImmediate(() => {
    sizeSeenMeanwhile = ahead.size;
  });
  await ahead.withReadAhead(events, () => events.map((event) => ahead.apply(event)));
  expect(sizeSeenMeanwhile).toBe(0);
  const contentOf = ({ reader, size }) =>
    Array.from({ length: size }, (_, doc) => reader.wordsOf(doc).join());
  expect(contentOf(ahead)).toEqual(contentOf(plain));
});
