import { randomUUID } from "node:crypto";
import { Masker } from "@shoal/contracts/mask";
import { maskAsFormat2 } from "@shoal/contracts/masking/format-2";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { chat } from "../../../../test/support/memory.ts";
import { chainOf, digestOf, stepDigestOf } from "../catalogue/identity.ts";
import { maskStream } from "../catalogue/masking.ts";
import { decideErase, decideForget, decideRestore } from "../forgetting/decide.ts";
import { erasedPlacesOf, wasErased } from "../forgetting/tombstones.ts";
import { create } from "./changes.ts";
import { decideAppend, decideImport, decideInsert } from "./decide.ts";
import { conversationDraft } from "./draft.ts";
import { Sanitizer } from "./sanitizer.ts";

const NOW = Date.parse("2026-06-01");
const GREETING = ["hi", "Hello! How can I help?"];
const TALK = ["Why does the winch jam?", "The rope is too thick."];
const token = (letter: string) => `ghp_${`${letter}1B2`.repeat(9)}`;

const draftOf = (item, secret = "secret") =>
  conversationDraft(item, {
    project: "default",
    author: "owner",
    owner: "me",
    now: NOW,
    sanitizer: new Sanitizer(secret),
  });
const session = (thread: string, texts: string[], header = {}) =>
  chat(texts, { source: "app", metadata: { upstream_thread_id: thread }, ...header });
const command = (key: string, more = {}) => ({ kind: "command", key, after: 1, text: `run ${key}`, ...more });

/** A log in memory. Every stream is a candidate for every draft, so the deciders alone tell them apart. */
class Memory {
  streams = new Map();
  erasures = [];

  constructor(...given: object[]) {
    for (const item of given) this.import(item);
  }

  get ids() {
    return [...this.streams.keys()];
  }

  import(item, limit?: number) {
    const draft = draftOf(item);
    const state = { candidates: this.candidates(draft), wasErased: wasErased(this.erasures, draft) };
    return this.apply(decideImport(state, draft, NOW, { limit }));
  }

  insert(item, secret?: string) {
    const draft = draftOf(item, secret);
    return this.apply(decideInsert(this.candidates(draft), draft, NOW));
  }

  /** As 0.2.1 stored it. */
  storeFormat2(item) {
    const messages = item.messages.map(({ role, text }) => ({ role, text: maskAsFormat2(text) }));
    const draft = draftOf(item);
    return this.apply(
      create({
        ...draft,
        messages,
        digests: chainOf(messages),
        header: { ...draft.header, unmasked: undefined },
      }),
    );
  }

  erase(id, { asFormat2 = false } = {}) {
    const { header, rows, steps } = this.streams.get(id);
    const erasable = { id, header, messages: rows, steps: [...steps.values()], tombstones: [] };
    const [{ data }] = decideErase([erasable], { ids: [id] }).events;
    const thread = digestOf("thread", "default", header.source, header.metadata.upstream_thread_id ?? "");
    const format2 = [digestOf("id", id), thread, header.digest];
    this.erasures.push(
      asFormat2 ? { tombstones: new Set(format2) } : { ...data, tombstones: new Set(data.tombstones) },
    );
    this.streams.delete(id);
  }

  texts(id) {
    const { header, rows } = this.streams.get(id);
    return Array.from(
      { length: header.messageCount },
      (_, at) => rows.findLast(({ place }) => place === at).text,
    );
  }

  candidates(draft) {
    return [...this.streams.values()].map((stream) => ({
      ...stream,
      digests: stream.rows,
      hadContent:
        draft.identities.length === 0 &&
        stream.rows.some((row) => row.endsSave && row.digest === draft.header.digest),
    }));
  }

  apply(decision) {
    for (const event of decision.events ?? []) {
      const { type, stream: id, data } = event;
      const stream = this.streams.get(id) ?? { id, rows: [], steps: new Map(), events: [] };
      this.streams.set(id, stream);
      stream.events.push(event);
      if (type === "MemorySaved" || type === "MemoryRestored")
        Object.assign(stream, { header: data, forgottenAt: undefined });
      if (type === "MemoryForgotten") stream.forgottenAt = NOW;
      for (const [at, message] of (data.messages ?? []).entries()) {
        const endsSave = at === data.messages.length - 1;
        stream.rows.push({
          ...message,
          place: data.from + at,
          revision: data.revision,
          digest: data.digests[at],
          endsSave,
        });
      }
      for (const step of data.steps ?? [])
        stream.steps.set(step.key, {
          ...step,
          digest: stepDigestOf(step),
          hasOutcome: step.outcome !== undefined,
        });
    }
    return decision;
  }
}

const outcomeOf = ({ reason, outcome, refused }) => refused?.code ?? reason ?? outcome;
const [A, B] = [{ repo: "example.com/a" }, { repo: "example.com/b" }];
const at = (timestamp: string) => ({ timestamp });

describe("given one conversation, an import of another", () => {
  test.each([
    ["the same", chat(TALK, A), chat(TALK, A), "unchanged"],
    ["grown", chat(TALK, A), chat([...TALK, "So?"], A), "updated"],
    ["the same, in another repository", chat(TALK, A), chat(TALK, B), "added"],
    ["grown, in another repository", chat(TALK, A), chat([...TALK, "So?"], B), "added"],
    [
      "grown, under a new remote",
      chat(TALK, A),
      chat([...TALK, "So?"], { ...B, repo_aliases: [A.repo] }),
      "updated",
    ],
    ["that opens with its greeting", chat(GREETING, A), chat([...GREETING, ...TALK], A), "added"],
    [
      "that began with its greeting at the same moment",
      chat(GREETING, at("2026-01-01T10:00Z")),
      chat([...GREETING, ...TALK], at("2026-01-01T10:00Z")),
      "updated",
    ],
    ["with its credential", chat([token("a")]), chat([token("a")]), "unchanged"],
    ["with another credential", chat([token("a")]), chat([token("b")]), "added"],
    ["grown, with another credential", chat([token("a"), "ok"]), chat([token("b"), "ok", "more"]), "added"],
    ["with other private text", chat(["a <private>b</private>"]), chat(["a <private>c</private>"]), "added"],
    [
      "exported, and equal once masked",
      chat([token("a")]),
      chat(["[masked:api-key]"], { id: randomUUID() }),
      "added",
    ],
    [
      "whose thread id is equal once masked",
      session(token("a"), ["one"]),
      session(token("b"), ["two"]),
      "added",
    ],
    ["with its thread id, in another repository", session("1", TALK, A), session("1", ["Other"], B), "added"],
    [
      "with its thread id and opening, moved",
      session("1", TALK, A),
      session("1", [...TALK, "So?"], B),
      "updated",
    ],
  ])("%s", (_, stored, offered, outcome) => {
    const memory = new Memory(stored);
    expect(outcomeOf(memory.import(offered))).toBe(outcome);
    expect(outcomeOf(memory.import(offered))).toBe("unchanged");
    expect(memory.ids).toHaveLength(outcome === "added" ? 2 : 1);
  });
});

describe("given an erased conversation, an import of another", () => {
  test.each([
    ["the same", chat(TALK, A), chat(TALK, A), "erased"],
    ["grown", chat(TALK, A), chat([...TALK, "So?"], A), "erased"],
    ["its thread, edited", session("1", TALK, A), session("1", ["Other"], A), "erased"],
    ["its thread, moved", session("1", TALK, A), session("1", TALK, B), "erased"],
    ["its thread id, in another repository", session("1", TALK, A), session("1", ["Other"], B), "added"],
    ["the same, in another repository", chat(TALK, A), chat(TALK, B), "added"],
    ["the same greeting", chat(GREETING), chat(GREETING), "erased"],
    ["that opens with its greeting", chat(GREETING), chat([...GREETING, ...TALK]), "added"],
    ["another session that is only its greeting", session("1", GREETING), session("2", GREETING), "added"],
    ["with its credential", chat([token("a")]), chat([token("a")]), "erased"],
    ["with another credential", chat([token("a")]), chat([token("b")]), "added"],
  ])("%s", (_, erased, offered, outcome) => {
    const memory = new Memory(erased);
    memory.erase(memory.ids[0]);
    expect(outcomeOf(memory.import(offered))).toBe(outcome);
  });

  const timed = (thread: string, texts: string[], first = 0) => ({
    ...session(thread, texts),
    messages: texts.map((text, n) => ({ role: "user", text, timestamp: `2026-01-01T10:0${first + n}:00Z` })),
  });
  test.each([
    ["resumed", session("1", TALK), session("2", [...TALK, "So?"]), [0, 1]],
    ["forked halfway", session("1", [...TALK, "Left"]), session("2", [...TALK, "Right"]), [0, 1]],
    ["resumed after a compaction", timed("1", ["Early", ...TALK]), timed("2", [...TALK, "So?"], 1), [0, 1]],
    ["that only asks the same", session("1", TALK), session("2", [TALK[0], "Rust."]), []],
    ["that only greets alike", timed("1", ["hi"]), timed("2", ["hi", ...TALK]), []],
    ["in another repository", session("1", TALK, A), session("2", [...TALK, "So?"], B), []],
  ])("a session %s repeats these of its lines", (_, erased, offered, places) => {
    const memory = new Memory(erased);
    memory.erase(memory.ids[0]);
    expect(erasedPlacesOf(memory.erasures, draftOf(offered))).toEqual(places);
  });
});

describe("given what 0.2.1 stored", () => {
  const texts = [
    "Deploy with <private>the spare key</private>",
    "Done, with K8S_SECRET=prod-db-credentials-v2",
  ];
  const recovered = (item) => ({
    ...item,
    messages: item.messages.toSpliced(1, 0, { role: "user", text: "No, wait", kind: "correction" }),
  });

  test.each([
    ["without a thread", chat(texts)],
    ["with a thread", session("1", texts)],
  ])("a conversation %s gains steps in the same revision, and recovered messages in one more", (_, item) => {
    const memory = new Memory();
    const { id } = memory.storeFormat2(item);
    expect(memory.import(item)).toMatchObject({ id, outcome: "unchanged" });
    expect(memory.import({ ...item, steps: [command("a")] })).toMatchObject({
      id,
      header: { revision: 1, stepCount: 1 },
    });
    expect(memory.import(recovered(item))).toMatchObject({ id, header: { revision: 2, messageCount: 3 } });
    expect(outcomeOf(memory.import(recovered(item)))).toBe("unchanged");
    expect(memory.texts(id)[0]).toBe("Deploy with [private]");
  });

  test("its tombstones match a transcript with recovered messages, and a resumed copy of that", () => {
    const memory = new Memory();
    memory.erase(memory.storeFormat2(chat(texts)).id, { asFormat2: true });
    expect(outcomeOf(memory.import(recovered(chat(texts))))).toBe("erased");
    expect(erasedPlacesOf(memory.erasures, draftOf(recovered(session("2", [...texts, "So?"]))))).toEqual([
      0, 1, 2,
    ]);
  });

  test("masking it again leaves no old digest, and a re-import still knows it", () => {
    const [before, after] = [new Memory(), new Memory()];
    const { id, events, header } = before.storeFormat2(chat(texts));
    const masked = maskStream(events, new Masker());
    after.apply({ events: events.map((event, n) => ({ ...event, data: masked[n] })) });
    expect(JSON.stringify(masked)).not.toMatch(new RegExp(`spare key|${header.digest}`));
    expect(after.import(chat(texts))).toMatchObject({ id, outcome: "unchanged" });
    expect(maskStream(after.streams.get(id).events, new Masker())).toEqual(masked);
  });
});

test("a step takes its result when it comes, and an older transcript does not take it away", () => {
  const running = session("1", TALK, { steps: [command("a"), command("b")] });
  const done = session("1", TALK, {
    steps: [command("b", { outcome: "failed", ...at("2026-07-01") }), command("c")],
  });
  const memory = new Memory(running);
  const { header, events } = memory.import(done);
  expect(header).toMatchObject({ revision: 1, stepCount: 3, lastTime: Date.parse("2026-07-01") });
  expect(events.at(-1).data.steps).toMatchObject([{ index: 1, outcome: "failed" }, { index: 2 }]);
  expect(outcomeOf(memory.import(running))).toBe("unchanged");
});

test("an insert refuses an edit, and under another secret still doubles nothing", () => {
  const memory = new Memory(session("1", TALK), chat([token("a")]));
  expect(outcomeOf(memory.insert(session("1", [TALK[0], "Rust."])))).toBe("duplicate_conflict");
  expect(outcomeOf(memory.insert(chat([token("a")]), "another"))).toBe("unchanged");
});

test("what is forgotten takes no import and no append until it is restored", () => {
  const memory = new Memory(session("1", TALK));
  const stream = memory.streams.get(memory.ids[0]);
  const append = () =>
    decideAppend(
      { ...stream, digests: stream.rows },
      { id: stream.id, person: "owner", after: 2, messages: [], steps: [command("a")] },
      NOW,
    );
  memory.apply(decideForget(stream, { viewer: { person: "owner" } }, NOW));
  expect([memory.import(session("1", [...TALK, "So?"])), append()].map(outcomeOf)).toEqual([
    "forgotten",
    "not_found",
  ]);
  memory.apply(decideRestore({ stored: stream }, { viewer: { person: "owner" } }));
  expect(outcomeOf(append())).toBe("updated");
});

test("after any imports, each is held or superseded, a repeat changes nothing, and no repository has another's text", () => {
  const item = fc.record({
    repo: fc.constantFrom(A.repo, B.repo),
    thread: fc.constantFrom(undefined, "1", "2"),
    texts: fc.array(fc.constantFrom("hi", "winch", "rope", token("a"), token("b")), {
      minLength: 1,
      maxLength: 4,
    }),
    keys: fc.subarray(["a", "b", "c"]),
  });
  fc.assert(
    fc.property(fc.array(item, { maxLength: 8 }), (items) => {
      const memory = new Memory();
      for (const { repo, thread, texts, keys } of items) {
        const header = { repo, steps: keys.map((key) => command(key)) };
        const offered = thread
          ? session(repo + thread, texts, header)
          : chat(texts, { source: "app", ...header });
        const { id, reason } = memory.import(offered);
        if (reason === "superseded") continue;
        const stream = memory.streams.get(id);
        expect(stream.header.repo).toBe(repo);
        const held = texts.map((text) => new Masker().text(text));
        // Without a thread it may be an earlier revision of what is stored.
        if (thread || stream.header.revision === 1)
          expect(memory.texts(id).slice(0, texts.length)).toEqual(held);
        expect([...stream.steps.values()].map(({ index }) => index).sort()).toEqual([
          ...Array(stream.header.stepCount ?? 0).keys(),
        ]);
        expect(keys.filter((key) => !stream.steps.has(key))).toEqual([]);
        expect(outcomeOf(memory.import(offered))).toBe("unchanged");
      }
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("a conversation that is cut off after any commit is completed by the next import, in one revision", () => {
  fc.assert(
    fc.property(fc.integer({ min: 2, max: 9 }), fc.boolean(), (limit, hasThread) => {
      const texts = Array.from({ length: 9 }, (_, n) => `line ${n}`);
      const item = hasThread ? session("1", texts) : chat(texts);
      const memory = new Memory();
      const { id } = memory.import(item, limit);
      expect(memory.import(item)).toMatchObject({ id, header: { revision: 1 } });
      expect(memory.texts(id)).toEqual(texts);
    }),
    { seed: 1, numRuns: 20 },
  );
});
