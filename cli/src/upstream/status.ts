import { unchecked } from "@shoal/contracts/client";
import { ShoalError } from "@shoal/contracts/problem";
import type { OperationName } from "@shoal/contracts/registry";
import type { UpstreamList, UpstreamStatus } from "@shoal/contracts/upstreams";
import { clientOf, type Server } from "../client/connect.ts";

const STDERR_LINES = 8;

export async function upstreamsOf(server: Server): Promise<UpstreamList> {
  return (await clientOf(server)("upstream_list" as OperationName, unchecked({}))) as UpstreamList;
}

/** Nothing for a token that is not an admin's, which may still see the rest of the status. */
export function upstreamsIfAllowed(server: Server): Promise<UpstreamList | undefined> {
  return upstreamsOf(server).catch((error) => {
    if (error instanceof ShoalError) return undefined;
    throw error;
  });
}

export function upstreamSection(list: UpstreamList | undefined, { withTools = false } = {}): string[] {
  const { servers = [], configError, needsRestart } = list ?? {};
  const width = Math.max(8, ...servers.map(({ name }) => name.length));
  const lines = servers.flatMap((server) => [
    `  ${server.name.padEnd(width)} ${summary(server)}`,
    ...[...troubles(server, withTools), ...(withTools ? server.tools.map(({ name }) => name) : [])].map(
      (line) => `    ${line}`,
    ),
  ]);
  return [
    ...(lines.length > 0 ? ["Mounted servers:", ...lines] : []),
    ...(configError ? [`The last edit of the config file was not applied. ${configError}`] : []),
    ...(needsRestart
      ? [`Edits of ${needsRestart.join(", ")} in the config file wait for a restart: shoal restart`]
      : []),
  ];
}

function summary({ state, tools, sessions }: UpstreamStatus): string {
  return state === "up" ? `up (tools: ${tools.length}, sessions: ${sessions})` : state.replace("_", " ");
}

function troubles(
  { state, lastError, withheld, warnings = [], changes = [] }: UpstreamStatus,
  withTexts: boolean,
): string[] {
  const stderr = (state !== "up" && lastError?.stderr?.split("\n").slice(-STDERR_LINES)) || [];
  return [
    ...(lastError
      ? [state === "up" ? `Last error, at ${lastError.at}: ${lastError.message}` : lastError.message]
      : []),
    ...stderr.map((line) => `| ${line}`),
    ...warnings,
    ...withheld.map(({ name, reason }) => `${name} is withheld: ${reason}`),
    ...changes.flatMap(({ tool, fields, at, was, is }) => [
      `${tool} changed its ${fields.join(", ")} at ${at}`,
      ...(withTexts && is !== undefined ? [`  - ${JSON.stringify(was)}`, `  + ${JSON.stringify(is)}`] : []),
    ]),
  ];
}
