import assert from "node:assert";
import { operations } from "@shoal/contracts";
import { surfaces } from "@shoal/surfaces";
import { type Launched, launch, type Mode } from "../../support/launch.ts";
import { scriptedModel } from "../../support/scripted-model.ts";
import { owner } from "../../support/user.ts";
import { type Case, casesFor } from "../harness/cases.ts";
import { fillDataSet } from "../harness/data-set.ts";
import { measure, residentMegabytes } from "../harness/measure.ts";
import { printTable, type Scenario } from "../harness/scenario.ts";
import { type LoadSession, openLoadSession } from "../harness/session.ts";

const toolNames = new Set(surfaces.flatMap(({ tools }) => tools.map(({ name }) => name)));
let serial = 0;

/** Prepares the inputs, then times only the calls, and checks each reply. */
async function time(
  each: Case,
  callers: number,
  calls: number,
  send: (input: object) => Promise<string>,
  expects = each.expects,
) {
  const inputs = await Promise.all(Array.from({ length: calls }, () => each.input(++serial)));
  let chars = 0;
  const call = async (index: number) => {
    const reply = await send(inputs[index]);
    assert(reply.includes(expects), `no ${expects} in: ${reply.slice(0, 300)}`);
    chars = reply.length;
  };
  const figures = await measure(call, { callers, calls, seconds: 600 });
  await Promise.all(inputs.map((input) => each.undo?.(input)));
  return { ...figures, chars };
}

async function timeOperation(shoal: Launched, [session, stateless]: LoadSession[], name: string, each: Case) {
  const http = async (input: object) => JSON.stringify(await session.api(name, input));
  if (each.once || each.send) return { "HTTP p50 ms": (await time(each, 1, 1, each.send ?? http)).p50Ms };
  const [tool, argsOf, toolExpects] =
    each.tool ?? (toolNames.has(name) ? [name, (input: object) => input] : []);
  const toolOn = (client: LoadSession) => tool && ((input: object) => client.tool(tool, argsOf(input)));
  const [mcp, statelessMcp] = [toolOn(session), toolOn(stateless)];
  const cli = async (input: object) =>
    JSON.stringify(
      JSON.parse(
        (await owner(shoal).cli(each.command?.(input) ?? ["call", name, JSON.stringify(input)])).stdout,
      ),
    );

  const crowd = await time(each, 32, 64, mcp || http, mcp && toolExpects);
  const overHttp = await time(each, 1, 15, http);
  const overMcp = mcp && (await time(each, 1, 15, mcp, toolExpects));
  return {
    "HTTP p50 ms": overHttp.p50Ms,
    "MCP p50 ms": overMcp?.p50Ms,
    "stateless p50 ms": statelessMcp && (await time(each, 1, 15, statelessMcp, toolExpects)).p50Ms,
    "CLI ms": (await time(each, 1, 1, cli)).p50Ms,
    "calls/s, 32 callers": crowd.perSecond,
    "p99 ms, 32 callers": crowd.p99Ms,
    "reply chars": (overMcp || overHttp).chars,
  };
}

async function timeAll(mode: Mode, seed: number, size: number, only?: string) {
  const model = await scriptedModel(() => "ok", { record: false });
  const shoal = await launch({
    mode,
    config: { providers: { scripted: model.provider }, swarm: { maxMyses: 100 } },
  });
  const session = await openLoadSession(shoal.url, shoal.ownerToken);
  const stateless = await openLoadSession(shoal.url, shoal.ownerToken, "/mcp", "stateless");
  const cases = casesFor(session, await fillDataSet(session, seed, size));
  const missing = [...operations.values()].filter(
    ({ name, scope }) => scope !== "internal" && !(name in cases),
  );
  assert.deepEqual(
    missing.map(({ name }) => name),
    [],
    "Each operation needs a case in harness/cases.ts",
  );

  const rows = new Map<string, Record<string, number | undefined>>();
  for (const [name, each] of Object.entries(cases)) {
    if (!each || (only && !name.match(only))) continue;
    // The other operations are still worth their figures, so a failure only fails the run at its end.
    const failed = (cause: Error) => {
      console.error(`${name} failed: ${cause.message}`);
      process.exitCode = 1;
      return {};
    };
    rows.set(name, await timeOperation(shoal, [session, stateless], name, each).catch(failed));
  }
  const megabytes = shoal.processes.reduce((sum, { child }) => sum + residentMegabytes(child.pid), 0);
  await Promise.all([shoal.stop(), model.stop()]);
  return { rows, megabytes };
}

export default {
  about:
    "Every operation through HTTP, MCP in both eras and the CLI, on a data set and on one ten times larger. An argument picks operations by a pattern.",
  async run({ mode, seed, size = 10_000, args: [only] }) {
    const usual = await timeAll(mode, seed, size, only);
    const large = await timeAll(mode, seed, 10 * size, only);
    const p50Of = (rows: typeof usual.rows, name: string) => rows.get(name)?.["HTTP p50 ms"] ?? Number.NaN;
    printTable(
      [...usual.rows].map(([operation, row]) => ({
        operation,
        ...row,
        "HTTP p50 ms, 10x data": p50Of(large.rows, operation),
        growth: p50Of(large.rows, operation) / p50Of(usual.rows, operation),
      })),
    );
    printTable([{ "resident MB": usual.megabytes, "resident MB, 10x data": large.megabytes }]);
  },
} satisfies Scenario;
