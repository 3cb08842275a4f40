import type { Client } from "@shoal/contracts/client";
import { DAY_MS, isoTime } from "@shoal/contracts/time";
import { CONVERSATIONS, NOTES, REPO } from "./samples/memory.ts";
import { INCIDENTS, STATIONS } from "./samples/records.ts";
import { CHAINS } from "./samples/thinking.ts";

/** Fills a space with the samples. Returns the chain of thought that the tour shows. */
export async function seed(call: Client): Promise<{ sessionId: string }> {
  const [sessionId] = await Promise.all([
    seedThinking(call),
    seedMemory(call),
    seedRecords(call),
    seedSwarm(call),
  ]);
  return { sessionId };
}

function daysAgo(days: number): string {
  return isoTime(Date.now() - days * DAY_MS);
}

async function seedMemory(call: Client): Promise<void> {
  const items = CONVERSATIONS.toReversed().map(({ age, turns, steps = [], ...header }) => ({
    ...header,
    repo: REPO,
    timestamp: daysAgo(age),
    messages: turns.map((text, turn) => ({ role: turn % 2 === 0 ? "user" : "assistant", text })),
    steps: steps.map((step, index) => ({ ...step, key: String(index) })),
  }));
  await call("memory_import", { items });
  for (const note of NOTES) await call("memory_remember", { ...note, repo: REPO });
}

async function seedRecords(call: Client): Promise<void> {
  const idOf = (station: string): string => station.toLowerCase().replace(" ", "-");
  for (const [name, Sensor, Link] of STATIONS)
    await call("record_save", { id: idOf(name), name, tags: ["station"], fields: { Sensor, Link } });
  for (const [place, [name, station, Cause, Hours, age]] of INCIDENTS.entries()) {
    const id = `incident-${place + 1}`;
    const fields = { Station: { ref: idOf(station) }, Status: "Open", Began: daysAgo(age).slice(0, 10) };
    await call("record_save", { id, name, tags: ["incident"], fields });
    await call("record_save", { id, fields: { Cause, Hours, Status: age > 10 ? "Closed" : "Open" } });
  }
}

/** Returns the last chain's id. */
async function seedThinking(call: Client): Promise<string> {
  let sessionId = "";
  for (const {
    steps: [first, ...rest],
    ...session
  } of CHAINS) {
    sessionId = (await call("think", { ...session, ...first, nextThoughtNeeded: true })).sessionId ?? "";
    for (const step of rest)
      await call("think", { ...step, sessionId, nextThoughtNeeded: step !== rest.at(-1) });
  }
  return sessionId;
}

/** Its members are outside ones, since a hosted mysis would need a language model. */
async function seedSwarm(call: Client): Promise<void> {
  const join = async (name: string): Promise<{ member_key: string }> => ({
    member_key: (await call("swarm_join", { name })).member_key,
  });
  const [planner, builder, reviewer] = [await join("planner"), await join("builder"), await join("reviewer")];
  const post = async (title: string, priority: number, ...depends_on: string[]): Promise<string> =>
    (await call("swarm_post_task", { ...planner, title, priority, depends_on, repo: REPO })).id;
  const claim = (member: { member_key: string }, task_id: string): Promise<unknown> =>
    call("swarm_claim_task", { ...member, task_id, lease_seconds: DAY_MS / 1000 });

  const reproduce = await post("Reproduce the lost readings on the bench", 3);
  const fix = await post("Keep a batch until the server acknowledges it", 3, reproduce);
  const test = await post("Test a link that drops in mid-upload", 2, reproduce);
  await post("Roll firmware 2.4 out to two stations", 2, fix, test);
  await post("Alert when a station is silent for 30 minutes", 1);
  await post("Order a larger solar panel for Outer Bar", 0);

  await claim(builder, reproduce);
  await call("swarm_complete_task", {
    ...builder,
    task_id: reproduce,
    notes: "Pulling the antenna loses one batch.",
  });
  await claim(builder, fix);
  await claim(reviewer, test);
  for (const [from, mysis, message] of [
    [planner, "builder", "The storm season starts in three weeks. The upload fix goes first."],
    [
      builder,
      "reviewer",
      "Reproduced: `flush()` clears the buffer **before** the reply arrives. A fix is under way.",
    ],
    [
      reviewer,
      "builder",
      "Then a batch can arrive twice. I will test that the server ignores the second copy.",
    ],
  ] as const)
    await call("swarm_send", { ...from, mysis, message });
}
