import { text } from "node:stream/consumers";
import { unchecked } from "@shoal/contracts/client";
import { failure } from "@shoal/contracts/problem";
import type { OperationName } from "@shoal/contracts/registry";
import { connect } from "../client/connect.ts";
import type { ClientOptions } from "../commands/declare.ts";
import { print } from "../terminal/output.ts";

export interface CallOptions extends ClientOptions {
  idempotencyKey?: string;
  list?: boolean;
}

export async function runCall(name: string, json: string, options: CallOptions): Promise<void> {
  refuseVerdict(name);
  const input = parseInput(json === "-" ? await text(process.stdin) : json);
  const call = await connect(options);
  print(await call(name as OperationName, unchecked(input), options), { json: true }, String);
}

/** A client's rules deny a command by its first words, so none could cover `shoal call --json swarm_approve`. */
function refuseVerdict(name: string): void {
  const verb = /^swarm_(approve|refuse)$/.exec(name)?.[1];
  if (verb)
    throw failure("forbidden", "commander_only", `A person resolves a gate with: shoal swarm ${verb} ID`);
}

function parseInput(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch (error) {
    const step = `Write it in single quotes, such as '{"query": "deploy"}'.`;
    throw failure("invalid", "invalid_json", `The input is not JSON: ${(error as Error).message}. ${step}`);
  }
}
