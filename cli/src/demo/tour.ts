import { execFile } from "node:child_process";
import { promisify, styleText } from "node:util";
import type { Thought } from "@shoal/contracts/models/thinking";
import { clientOf, type Server } from "../client/connect.ts";
import { shoalCommand } from "../local/self.ts";
import { REPO } from "./samples/memory.ts";

export async function tour(server: Server, sessionId: string): Promise<void> {
  console.log("\nA team runs a network of tide gauges, and its AI clients share this Shoal.");

  heading("Recall: what one client was told, any other can find");
  await show(server, "search", "losing readings", "--limit", "2");

  heading("Paste an error, and see what fixed it last time");
  await show(server, "search", "FAIL dropped_link: the retry sent 12 readings again", "--limit", "1");

  heading("Every session that changed a file");
  await show(server, "blame", "upload.c", "--repo", REPO);

  heading("Where the last session stopped, for the next agent to go on from");
  await show(server, "handoff", "--repo", REPO);

  heading("Query: exact answers from records");
  await show(
    server,
    "query",
    "find incident where Hours > 8 order by Hours desc select name, Station, Hours",
  );

  heading("A chain of thought, with a branch and a revision");
  const { session, thoughts } = await clientOf(server)("think_get", { sessionId });
  console.log([session.title, ...thoughts.map(describeThought)].join("\n"));

  heading("The task board that the swarm works from");
  await show(server, "swarm", "tasks");
}

function heading(text: string): void {
  console.log(`\n${process.stdout.isTTY ? styleText("bold", text) : text}`);
}

/** Runs a real command, so that the tour shows what the reader will get. */
async function show({ url, token }: Server, ...args: string[]): Promise<void> {
  console.log(`$ shoal ${args.map((arg) => (arg.includes(" ") ? `"${arg}"` : arg)).join(" ")}`);
  const [node, ...command] = shoalCommand(...args);
  const env = { ...process.env, SHOAL_URL: url, SHOAL_TOKEN: token };
  process.stdout.write((await promisify(execFile)(node, command, { env })).stdout);
}

function describeThought({ id, branchId, revises, thought }: Thought): string {
  return `${branchId ? "│ ●" : "●"} ${id}${revises ? ` (revises ${revises})` : ""}  ${thought}`;
}
