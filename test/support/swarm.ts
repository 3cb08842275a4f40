import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect } from "vitest";
import { scratchFolder } from "./scratch.ts";
import type { ModelRequest, Script } from "./scripted-model.ts";
import type { User } from "./user.ts";

export const never = new Promise<never>(() => {});

/** The mysis that a request to the model comes from. */
export function askedBy({ system }: ModelRequest) {
  const [, name, id] = /^You are (.+?) \(id ([\w-]+)\)/.exec(system);
  return { name, id };
}

export const isNudge = ({ prompt }: ModelRequest) => prompt.startsWith("You have no new message");

/** Answers a message with one tool call, and the call's result with that result. */
export const calling =
  (name: string, args: object | string = {}): Script =>
  (request) => {
    if (isNudge(request)) return "nothing to do";
    return request.last.role === "tool"
      ? `got: ${request.last.content.slice(0, 2000)}`
      : { calls: [{ name, args }] };
  };

export async function memberOf(user: User, name: string) {
  return (await user.api("swarm_status", {})).members.find((member) => member.name === name);
}

export async function untilState(user: User, name: string, state: string) {
  await expect.poll(() => memberOf(user, name), { timeout: 45_000 }).toMatchObject({ state });
}

export async function transcriptOf(user: User, mysis: string, kind: string) {
  const { entries } = await user.api("swarm_transcript", { mysis, limit: 200 });
  return entries.filter((entry) => entry.kind === kind).map(({ content }) => content);
}

/** A server to mount, whose `append` has an effect that can be counted. */
export function scratchLedger() {
  const { path, remove } = scratchFolder();
  const file = join(path, "ledger");
  writeFileSync(file, "");
  const lines = () => readFileSync(file, "utf8").split("\n").filter(Boolean);
  const script = fileURLToPath(new URL("upstreams/ledger.mjs", import.meta.url));
  return {
    server: { command: process.execPath, args: [script, file] },
    lines,
    count: (line: string) => lines().filter((each) => each === line).length,
    remove,
  };
}

export async function joinSwarm(user: User, name: string) {
  const { id, member_key } = (await user.tool("zoea_join", { name })).json;
  const tool = (tool: string, args = {}) => user.tool(tool, { ...args, member_key });
  return {
    id,
    member_key,
    tool,
    inbox: async (args = {}) => (await tool("zoea_inbox", args)).json,
    tasks: (operation: string, args = {}) => tool("zoea_tasks", { operation, ...args }),
  };
}

export const texts = ({ messages }) => messages.map(({ text }) => text);

export async function wholeLog(user: User) {
  const events = [];
  for (let page = { position: 0, head: 1 }; page.position < page.head; ) {
    page = await user.api("swarm_events", { after: page.position, limit: 5000 });
    events.push(...page.events);
  }
  return events;
}
