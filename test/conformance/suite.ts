import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { parse } from "yaml";

const installed = (path: string) => fileURLToPath(new URL(`node_modules/${path}`, import.meta.url));
const SUITE = installed("@modelcontextprotocol/conformance");

export function scoredScenarios(side: "server" | "client", revision: string): string[] {
  return parse(readFileSync(`${SUITE}/requirements/${revision}.yaml`, "utf8"))[side];
}

/** Runs the scenarios that a revision requires, and prints the summary. */
export async function runSuite(side: "server" | "client", revision: string, options: string[]) {
  const args = [`${SUITE}/dist/index.js`, side, ...options, "--requirements", revision];
  const { error, stdout } = await new Promise<{ error: unknown; stdout: string }>((resolve) =>
    execFile(installed(".bin/node"), args, { maxBuffer: 2 ** 26 }, (error, stdout) =>
      resolve({ error, stdout }),
    ),
  );
  console.log(stdout.slice(stdout.search(/=== (SUITE )?SUMMARY/)));
  const lines = [...stdout.matchAll(/^[✓✗] ([\w/-]+): [1-9]\d* passed, (\d+) failed/gm)];
  const failures = new Map(lines.map(([, name, count]) => [name, Number(count)]));
  const failed = scoredScenarios(side, revision).filter((name) => failures.get(name) !== 0);
  return {
    exitedCleanly: !error,
    failedChecks: Object.fromEntries(failed.map((name) => [name, failures.get(name) ?? "all"])),
  };
}
