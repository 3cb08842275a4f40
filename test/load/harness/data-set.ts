import assert from "node:assert";
import { Prose } from "./prose.ts";
import type { LoadSession } from "./session.ts";

export const TURNS = 20;
const BATCH = 100;
const STATUSES = ["Open", "Doing", "Done"];

export const conversationOf = (prose: Prose, n: number, turns = TURNS) => ({
  source: "load",
  timestamp: new Date(Date.UTC(2026, 0, 1 + (n % 365))).toISOString(),
  messages: Array.from({ length: turns }, (_, turn) => ({
    role: turn % 2 ? "assistant" : "user",
    text: prose.message(n * TURNS + turn),
  })),
});

/** The conversations from number `from` up to `to`, a request's worth at a time. */
export function* batchesOf(prose: Prose, from: number, to: number) {
  for (let first = from; first < to; first += BATCH) {
    yield Array.from({ length: Math.min(BATCH, to - first) }, (_, offset) =>
      conversationOf(prose, first + offset),
    );
  }
}

/** Returns the conversations' ids. */
export async function importBatches({ api }: LoadSession, batches: Iterable<object[]>) {
  const ids: string[] = [];
  for (const items of batches) {
    for (const { outcome, id } of (await api("memory_import", { items })).results) {
      assert.equal(outcome, "added");
      ids.push(id);
    }
  }
  return ids;
}

export const importConversations = (session: LoadSession, prose: Prose, from: number, to: number) =>
  importBatches(session, batchesOf(prose, from, to));

async function times<Result>(count: number, make: (n: number) => Promise<Result>) {
  const results: Result[] = [];
  for (let first = 0; first < count; first += BATCH) {
    results.push(
      ...(await Promise.all(
        Array.from({ length: Math.min(BATCH, count - first) }, (_, offset) => make(first + offset)),
      )),
    );
  }
  return results;
}

export type DataSet = Awaited<ReturnType<typeof fillDataSet>>;

/** `size` messages, and in proportion: records, thinking sessions, tasks and swarm messages. */
export async function fillDataSet(session: LoadSession, seed: number, size: number) {
  const { api } = session;
  const prose = new Prose(seed);
  const conversations = await importConversations(session, prose, 0, size / TURNS);
  await api("record_save", { id: "root", name: "Root" });
  const records = await times(size / 5, async (n) => {
    const fields = { Status: STATUSES[n % 3], Effort: n % 13 };
    return (
      await api("record_save", {
        id: `r${n}`,
        name: prose.message(n),
        tags: ["task"],
        fields,
        parentId: n < BATCH ? "root" : `r${n % BATCH}`,
      })
    ).id;
  });
  const sessions = await times(
    size / 100,
    async (n) => (await api("think", { thought: prose.message(n), nextThoughtNeeded: true })).sessionId,
  );
  const member = await api("swarm_join", { name: "loader" });
  await times(size / 100, (n) => api("swarm_post_task", { title: prose.marker(n) }));
  await times(size / 100, (n) => api("swarm_broadcast", { message: prose.message(n) }));
  return { prose, size, conversations, records, sessions, member };
}
