// Ben works in two spaces. In one, Ana and the owner keep private things that are as like his as can be.
// Every operation of memory must answer him the same in both.
import { PERSON_SCOPES } from "@shoal/contracts/access/scopes";
import { memoryOperations } from "@shoal/contracts/memory/operations";
import { recallOperations } from "@shoal/contracts/memory/recall";
import fc from "fast-check";
import { expect, inject, test } from "vitest";
import { chat, memoryUser } from "../../support/memory.ts";

const server = inject("server");
const REPOS = ["github.com/acme/api", "gitlab.com/other/api", "/work/api"];
const LINES = [
  "Why does the winch jam under a heavy load of wet rope?",
  "We moved from hemp to nylon rope, so the winch holds.",
  "The wince was only the window slamming shut in winter.",
];
const FAILURE = "error: winchDrum cannot take rope of this thickness";
const givenId = (number: number) => `00000000-0000-4000-8000-00000000000${number}`;

const thing = fc.record({
  number: fc.nat(2),
  repo: fc.constantFrom(...REPOS),
  lines: fc.shuffledSubarray(LINES, { minLength: 2 }),
  known: fc.constantFrom("id", "thread", "content"),
});

function sessionOf({ number, repo, lines, known }, turn: number) {
  const step = { after: 1, files: ["src/winch.ts"] };
  return chat(lines, {
    repo,
    repo_aliases: ["/work/api"],
    tags: [`tag${number}`],
    timestamp: `2026-03-01T10:${10 + turn}:00Z`,
    id: known === "id" ? givenId(number) : undefined,
    metadata: known === "thread" ? { upstream_thread_id: `t${number}` } : {},
    steps: [
      { ...step, kind: "edit", key: "e", text: "src/winch.ts" },
      { ...step, kind: "command", key: "c", text: "npm test", outcome: "failed", output: FAILURE },
    ],
  });
}

const noteOf = ({ number, repo, lines }) => ({ text: lines[0], key: `key${number}`, repo });

/** `id` is of something private where the others work, and of nothing where they do not. */
const requestsOf = (given, turn: number, id: string) => {
  const { repo, number, lines } = given;
  const { steps: _, repo_aliases: __, ...conversation_json } = sessionOf(given, turn + 1);
  return {
    memory_validate: [{ conversation_json }],
    memory_import: [{ items: [sessionOf(given, turn)] }],
    memory_insert: [{ conversation_json }],
    memory_remember: [noteOf(given), { text: "Replaced", supersedes: [id] }],
    memory_append: [{ id, after: 0, messages: conversation_json.messages }],
    memory_edit_note: [{ id, pinned: true }],
    memory_share: [{ id }, { id, visibility: "private" }],
    memory_forget: [{ id }, { id: id.slice(0, 8) }],
    memory_restore: [{ id }],
    memory_erase: [{ id }, { repo, dry_run: true }],
    memory_share_repo: [{ repo: "api", dry_run: true }],
    memory_share_notes: [{ dry_run: true }],
    memory_shared_repos: [{}],
    memory_versions: [{ ids: [id] }],
    memory_retrieve: [{ id }, { id: id.slice(0, 8) }, { id: givenId(number) }],
    memory_search: [
      { query: "wincx rope", repo: "api" },
      { query: "win", typing: true, result_mode: "threads" },
    ],
    memory_ask: [{ question: lines[0] }],
    recall: [
      { query: "nylon winch", repo: "/work/api" },
      { query: "nothing", repo: "apj" },
    ],
    memory_list: [{}, { file: "winch.ts" }, { author: "ana" }],
    memory_notes: [{ include_retired: true }],
    memory_review_notes: [{}],
    memory_timeline: [{ day: "2026-03-01" }],
    memory_stats: [{}, { visibility: "private" }],
    memory_export: [{}],
    memory_forgotten: [{}],
    memory_handoff: [{ repo }, { id }, { id: `t${number}` }],
    memory_context: [{ repo: "/work/api" }],
    memory_hint: [
      { repo, prompt: lines[1], session: `t${number}` },
      { repo, command: "npm test", output: FAILURE },
    ],
    memory_embeddings_status: [{}],
  };
};

/** Ids are numbered as they appear, and the times at which things were saved are dropped. */
function comparable(replies: unknown[]): unknown[] {
  const ids: string[] = [];
  const numbered = (id: string) => `id${ids.indexOf(id.slice(0, 8)) + 1 || ids.push(id.slice(0, 8))}`;
  return JSON.parse(
    JSON.stringify(replies)
      .replace(/\b[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}\b|(?<=\[|note )[\da-f]{8}\b/g, numbered)
      .replace(/\b(?!2026-03-01)\d{4}-\d\d-\d\d[T ][\d:.]+Z?/g, "time"),
  );
}

async function repliesToBen(rounds, withOthers: boolean) {
  const owner = memoryUser(server);
  const person = (name: string) =>
    memoryUser(server, { space: owner.space, tokenId: name, person: name, scopes: PERSON_SCOPES });
  const [ana, ben] = [person("ana"), person("ben")];
  const replies = [];
  for (const [round, { hers, his, fate }] of rounds.entries()) {
    let id = `fffffff${round}-0000-4000-8000-000000000000`;
    for (const other of withOthers ? [owner, ana] : []) {
      const { results } = await other.api("memory_import", {
        items: [sessionOf(his, 2 * round), sessionOf(hers, 2 * round)],
        include_erased: true,
      });
      const note = await other.api("memory_remember", { ...noteOf(his), visibility: "private" });
      const [copy] = results;
      if (copy.id && fate !== "kept") await other.api(fate, { id: copy.id });
      id = round % 2 ? note.id : (copy.id ?? id);
    }
    for (const [name, inputs] of Object.entries(requestsOf(his, 2 * round, id)))
      for (const input of inputs) {
        const reply = await ben.api(name, input).catch((error) => error.problem);
        replies.push([name, JSON.parse(JSON.stringify(reply).replaceAll(id, "their id"))]);
      }
  }
  return comparable(replies);
}

test("every operation of memory that a person may call is compared", () => {
  const callable = Object.values({ ...memoryOperations, ...recallOperations })
    .filter(({ scope }) => scope !== "owner" && scope !== "internal")
    .map(({ name }) => name);
  expect(Object.keys(requestsOf(fc.sample(thing, 1)[0], 0, givenId(0))).sort()).toEqual(callable.sort());
});

test("Ben's replies are the same with and without the private things of others", async () => {
  const round = fc.record({
    hers: thing,
    his: thing,
    fate: fc.constantFrom("kept", "memory_forget", "memory_erase"),
  });
  await fc.assert(
    fc.asyncProperty(fc.array(round, { minLength: 3, maxLength: 3 }), async (rounds) => {
      const [alone, inCompany] = await Promise.all([repliesToBen(rounds, false), repliesToBen(rounds, true)]);
      expect(inCompany).toEqual(alone);
    }),
    { seed: 1, numRuns: 2, endOnFailure: true },
  );
});
