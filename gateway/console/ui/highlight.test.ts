import fc from "fast-check";
import { expect, test } from "vitest";
import { matcher } from "./highlight.ts";

test.each([
  ["why is the gauge failing?", "The gauges failed.", ["gauges", "failed"]],
  ["cafe ", "At the Café, not the cafeteria", ["Café"]],
  ["tide acknowl", "Tides, tidemarks, acknowledged", ["Tides", "acknowledged"]],
  ["レッサーパンダ", "私はレッサーパンダが好きです", ["レッサーパンダ"]],
  ["user profiles ", "fetchUserProfile(user_id, HTTPUser)", ["User", "Profile", "user", "User"]],
  ["fetchUserProfile ", "fetch_user_profile, or fetch a user", ["fetch_user_profile", "fetch", "user"]],
  ["buy database ", "We bought a db", ["bought", "db"]],
  ["книга ", "Две книги", ["книги"]],
  ["(.*", "anything", []],
])("%j marks its words in %j", (query, text, marked) => {
  expect(matcher(query)(text).map((span) => text.slice(...span))).toEqual(marked);
});

test("spans are in order and apart", () => {
  const text = fc.string({ unit: fc.constantFrom("a", "B", "_", "é", "海", "ー", " ", "(", "😀") });
  fc.assert(
    fc.property(text, text, (query, body) => {
      const edges = matcher(query)(body).flat();
      expect(edges).toEqual(edges.toSorted((a, b) => a - b));
    }),
    { seed: 1 },
  );
});
