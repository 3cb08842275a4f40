import fc from "fast-check";
import { expect, test } from "vitest";
import { assess } from "../asking/confidence.ts";
import { chainOf } from "../catalogue/identity.ts";
import { VectorIndex } from "../embeddings/vector-index.ts";
import { SearchIndex } from "./index/search-index.ts";
import { rankWithin } from "./searcher.ts";

// Several are one slip or one ending apart, so that a misspelt or unfinished word has rival corrections.
const WORDS = "winch wince winter window rope ropes robe we moved from npm pnpm why port 8080 Ana".split(" ");
const QUERY_WORDS = [...WORDS, "wincx", "winc", "win", "ro", "rpoe", "what", '"winch rope"'];
const sentence = (words: string[], maxLength: number) =>
  fc.array(fc.constantFrom(...words), { minLength: 1, maxLength }).map((each) => each.join(" "));

const save = fc.record({
  author: fc.constantFrom("ana", "ben", undefined),
  number: fc.nat(2),
  texts: fc.array(sentence(WORDS, 8), { minLength: 1, maxLength: 3 }),
  name: fc.constantFrom(undefined, undefined, "Ana"),
});

/** Each person's conversation 0 is shared. A save to a conversation that exists appends to it. */
const isReadable = ({ author, number }) => author === "ben" || number === 0;

const vectorOf = (text: string) => Int8Array.from(WORDS, (word) => 20 * text.split(word).length - 19);

function benFinds(saves, query: string, { typing, byMeaning }) {
  const [index, vectors, held] = [new SearchIndex(), new VectorIndex(), new Map()];
  for (const { author, number, texts, name } of saves) {
    const stream = `${author} ${number}`;
    const before = held.get(stream) ?? [];
    const messages = texts.map((text, at) => ({
      role: (before.length + at) % 2 ? "assistant" : "user",
      text,
      name,
    }));
    const visibility = number === 0 ? "shared" : undefined;
    const apply = (type, data) => index.apply({ stream, at: 0, type, data });
    apply("MemorySaved", { kind: "conversation", author, visibility, tags: [], time: number, metadata: {} });
    held.set(stream, [...before, ...messages]);
    apply("MessagesStored", {
      from: before.length,
      revision: 1,
      messages,
      digests: chainOf(held.get(stream)).slice(before.length),
    });
    for (const [at, text] of texts.entries())
      vectors.add(index.size - texts.length + at, [{ start: 0, vector: vectorOf(text) }]);
    // A scope that is kept must follow each change.
    index.scope("ben", {});
  }
  const scope = index.scope("ben", {});
  const similar = byMeaning ? vectors.search(vectorOf(query), (doc) => scope.sees(doc)) : undefined;
  const ranking = rankWithin(scope, { query, typing, similar }, 0);
  return {
    terms: ranking.terms.map(({ term, value }) => [term, value]),
    hits: ranking.hits.map(({ doc, matched: _, entry, ...scores }) => [
      entry.id,
      index.reader.placeOf(doc),
      scores,
    ]),
    confidence: assess(ranking, scope),
  };
}

test("others' private conversations change no hit, score, correction or confidence, by words or by meaning", () => {
  const options = fc.record({ typing: fc.boolean(), byMeaning: fc.boolean() });
  let withHits = 0;
  fc.assert(
    fc.property(
      fc.array(save, { maxLength: 14, size: "max" }),
      sentence(QUERY_WORDS, 4),
      options,
      (saves, query, how) => {
        const found = benFinds(saves, query, how);
        expect(found).toEqual(benFinds(saves.filter(isReadable), query, how));
        withHits += Number(found.hits.length > 0);
      },
    ),
    { seed: 1, numRuns: 400 },
  );
  expect(withHits).toBeGreaterThan(200);
});
