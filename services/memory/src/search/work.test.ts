import fc from "fast-check";
import { expect, test } from "vitest";
import { memoryOf } from "../../../../test/support/search.ts";
import { SearchIndex } from "./index/search-index.ts";
import { rankWithin } from "./searcher.ts";

const run = (text: string, outcome = "ok", more = {}) => ({ kind: "command", text, outcome, ...more });
const edit = (text: string, output = "-old\n+new") => ({
  kind: "edit",
  text,
  files: [text],
  output,
  outcome: "ok",
});
const ERROR = "TypeError: Cannot read properties of undefined (reading 'total')";

const memory = memoryOf(
  {
    timestamp: "2026-04-02",
    metadata: { branch: "fix/cart", upstream_thread_id: "first" },
    messages: ["The cart page is blank", { text: "Mended it.", timestamp: "2026-05-20T09:00:00Z" }],
    steps: [
      run("npm test -- cart", "failed", {
        purpose: "Reproduce",
        output: `${ERROR}\n at sum (/home/ann/shop/src/cart.ts:41:7)`,
      }),
      run("cat src/cart.ts"),
      edit("src/cart.ts", "-return order.total\n+return (order?.total ?? 0);"),
      edit("src/cart.ts"),
      run("npm test -- cart", "ok", { purpose: "See whether the guard helps" }),
      { kind: "commit", text: "Guard an empty cart", ref: "9f31c2ab", timestamp: "2026-05-20T10:00:00Z" },
    ],
  },
  {
    metadata: { branch: "main" },
    messages: ["Is 977 a prime? Look at src/cart.ts and srv", "Let me check the migration."],
    steps: [
      ...Array.from({ length: 150 }, () => run("make migration", "ok", { purpose: "Apply the migration" })),
      run("psql -f undo.sql", "ok", { purpose: "Roll back the migration" }),
      { kind: "report", text: "A page says that otters hold hands", web: true },
    ],
  },
);
const texts = async (query: string, filters = {}) =>
  (await memory.show(query, { filters })).map(({ text }) => text);

test("a pasted error finds its earlier occurrence, with what was changed and what then passed", async () => {
  const [row] = await memory.show(`${ERROR}\n at sum (/srv/app/src/cart.ts:977:12)`);
  expect(row).toMatchObject({
    role: "tool",
    place: 0,
    step: { index: 0, kind: "command", outcome: "failed" },
  });
  expect(row.text.split("\n")).toEqual([
    "$ npm test -- cart (failed)",
    ERROR,
    " at sum (/home/ann/shop/src/cart.ts:41:7)",
    "Then changed: src/cart.ts",
    "+return (order?.total ?? 0);",
    "Then passed: npm test -- cart",
  ]);
});

test.each([
  ["cd web && make lint 2>&1 | tail -50", true],
  ["make lint --fix", true],
  ["make fmt 2>&1", false],
  ["make", false],
])("after a failed lint, %s is the same command: %s", async (later, isSame) => {
  const steps = [
    run("make lint 2>&1", "failed", { output: "no-undef" }),
    run("npm ci"),
    run("ls"),
    run(later),
  ];
  const [{ text }] = await memoryOf({ messages: ["go"], steps }).show("no-undef");
  expect(text.includes("Then ran: npm ci\nThen passed: make")).toBe(isSame);
});

test("a hash's start finds its commit, and a path's tail the edit, once for its session", async () => {
  expect(await texts("9f31c2a")).toEqual(["Commit 9f31c2ab Guard an empty cart"]);
  const found = await texts("cart.ts");
  expect(found[0]).toMatch(/^Edited src\/cart\.ts/);
  expect(found.filter((text) => text.startsWith("Edited"))).toHaveLength(1);
});

test("a question of how finds commands, and one that was run many times is one row", async () => {
  expect((await texts("How did we do the migration?")).slice(0, 2).sort()).toEqual([
    "$ make migration  # Apply the migration",
    "$ psql -f undo.sql  # Roll back the migration",
  ]);
});

test.each([
  [{ file: "cart.ts" }, ["0"]],
  [{ file: "./src/cart.ts" }, ["0"]],
  [{ file: "/home/ann/shop/src/cart.ts" }, ["0"]],
  [{ file: "art.ts" }, []],
  [{ branch: "main" }, ["1"]],
  [{ exceptSession: "first" }, ["1"]],
  [{ only: "failures" }, ["0"]],
])("the filter %j leaves %j", (filters, ids) => {
  expect([...new Set(memory.ranking("cart", { filters }).hits.map(({ entry }) => entry.id))]).toEqual(ids);
});

test("text from the web can be left out", async () => {
  expect([await texts("otters"), await texts("otters", { exceptWeb: true })]).toEqual([
    [expect.any(String)],
    [],
  ]);
});

test("each message and step has its own time, in rows and filters", async () => {
  expect(await memory.show("mended")).toMatchObject([{ time: Date.parse("2026-05-20T09:00:00Z") }]);
  expect(await texts("cart", { date_from: "2026-05-01" })).toEqual(["Commit 9f31c2ab Guard an empty cart"]);
  expect(await texts("mended", { date_to: "2026-04-30" })).toEqual([]);
});

test("a correction outranks a remark, and a remark narration", () => {
  const [remark, correction] = ["luxon for dates again", "luxon for dates always"];
  const found = memoryOf(
    { messages: ["a", "b", "c", "Let me see luxon for dates"] },
    { messages: ["d", "e", { text: correction, kind: "correction" }] },
    { messages: ["f", "g", remark] },
  ).find("luxon dates");
  expect(found).toEqual([correction, remark, "Let me see luxon for dates"]);
});

test("a question's row brings the answer that ended its turn", async () => {
  const messages = [
    "Which broker?",
    "Let me look.",
    { role: "assistant", text: "NATS." },
    { role: "user", text: "Good" },
  ];
  expect(await memoryOf({ messages }).show("broker")).toMatchObject([
    { answer: { place: 2, text: "NATS." } },
  ]);
});

test("resumed and forked copies are one row, and equal words in other conversations are not", () => {
  const fork = (last: string, header = {}) => ({ messages: ["Use tabs", "Noted", last], ...header });
  expect(memoryOf(fork("a"), fork("b"), fork("c")).find("tabs")).toHaveLength(1);
  expect(memoryOf(fork("a"), fork("b", { repo: "other" }), ["Use tabs", "No"]).find("tabs")).toHaveLength(3);
  const dated = { role: "user", text: "Use tabs", timestamp: "2026-01-01T10:00:00Z" };
  expect(memoryOf({ messages: ["a", "b", dated] }, { messages: [dated] }).find("tabs")).toHaveLength(1);
});

test("a match is strong only if it holds most of a query, and that is rare", () => {
  const strength = (query: string) => memory.ranking(query).hits[0].strength;
  expect(strength(ERROR)).toBeGreaterThan(0.9);
  expect(strength("migration")).toBeLessThan(0.3);
  expect(strength("a blank cheque for volcano insurance")).toBeLessThan(0.3);
});

test("whatever the steps, five passages keep to their 2,500 characters", async () => {
  const text = fc.string({
    unit: fc.constantFrom("key ", "\n+", "🐟", "x".repeat(70)),
    minLength: 1,
    size: "medium",
  });
  const step = fc.record({
    kind: fc.constantFrom("command", "command", "edit", "commit", "plan"),
    outcome: fc.constantFrom("ok", "failed"),
    ...{ text, purpose: text, output: text, ref: text },
  });
  await fc.assert(
    fc.asyncProperty(fc.array(text, { minLength: 1 }), fc.array(step), async (messages, steps) => {
      const rows = await memoryOf({ messages: messages.map((each) => `${each}?`), steps }).show("key");
      const shown = rows.map(({ text, answer }) => text + (answer?.text ?? ""));
      expect(shown.join("").length).toBeLessThanOrEqual(2500);
      expect(shown.filter((each) => each.length > 600 || !each.isWellFormed())).toEqual([]);
    }),
    { seed: 1, numRuns: 50 },
  );
});

test("an index that is made from a snapshot ranks as its original, also after more events", () => {
  const { index } = memoryOf(["Ada: the kiln is hot", "Bob: the glaze ran"], {
    messages: ["x"],
    steps: [edit("kiln.ts")],
  });
  const { json, arrays } = index.snapshot();
  const copy = new SearchIndex({ json, arrays: arrays.map((array) => array.slice()) });
  const messages = [{ role: "user", name: "Bob", text: "the kiln cracked" }];
  const [original, restored] = [index, copy].map((each) => {
    each.apply({
      stream: "0",
      at: 1,
      type: "MessagesStored",
      data: { from: 1, revision: 2, messages, digests: ["d"] },
    });
    return rankWithin(each.scope("owner", {}), { query: "What did Bob say of the kiln or its glaze?" }).hits;
  });
  expect(original).toHaveLength(3);
  expect(restored).toEqual(original);
});

test.each(["src\\cart.ts", "C:\\shop\\src\\cart.ts", "~/shop/src/cart.ts"])("the file %s", async (file) => {
  const found = await texts("cart", { file });
  expect(found).toEqual(await texts("cart", { file: "src/cart.ts" }));
  expect(found).not.toEqual([]);
});
