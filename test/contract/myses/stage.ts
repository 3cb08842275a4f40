import { fileURLToPath } from "node:url";
import { afterAll, beforeAll, expect, inject } from "vitest";
import { type Launched, launch } from "../../support/launch.ts";
import { type ModelRequest, malformation, type Script, scriptedModel } from "../../support/scripted-model.ts";
import { STRICT_PROVIDERS, strictProvider } from "../../support/strict-providers.ts";
import { askedBy, scratchLedger, transcriptOf, untilState } from "../../support/swarm.ts";
import type { User } from "../../support/user.ts";

export const scripts = new Map<string, Script>();
export const model = await scriptedModel((request) => scripts.get(askedBy(request).id)?.(request) ?? "ok");
export const strict = await Promise.all(STRICT_PROVIDERS.map(strictProvider));
export const ledger = scratchLedger();
const mirror = {
  command: process.execPath,
  args: [fileURLToPath(new URL("../../support/upstreams/mirror.mjs", import.meta.url))],
  spaces: ["*"],
};
export let server: Launched;

/** The shared server has no provider, so these tests launch their own, in the same mode. */
export function setUpStage() {
  beforeAll(async () => {
    const providers = {
      main: { ...model.provider, retrySeconds: [0, 0, 0] },
      small: { ...model.anthropicProvider, contextTokens: 8192 },
      limited: model.provider,
      ...Object.fromEntries(
        STRICT_PROVIDERS.map((name, at) => [name, { ...strict[at].settings, spaces: ["*"] }]),
      ),
      private: { ...model.provider, spaces: undefined },
    };
    const swarm = {
      defaultProvider: "main",
      nudgeSeconds: 0,
      leaseSeconds: 3,
      silenceSeconds: 1,
      swarmBudget: { turns: 20 },
    };
    server = await launch({
      mode: inject("server").mode,
      config: { providers, swarm, mcpServers: { ledger: { ...ledger.server, spaces: ["*"] }, mirror } },
    });
  });
  afterAll(async () => {
    await Promise.all([server.stop(), model.stop()]);
    ledger.remove();
    for (const each of strict) each.stop();
    expect(model.requests.map(({ messages }) => malformation(messages)).filter(Boolean)).toEqual([]);
  });
}

export async function create(user: User, name: string, script: Script = () => "ok", settings = {}) {
  const { id } = await user.api("swarm_create", { name, ...settings });
  scripts.set(id, script);
  const requests = (): ModelRequest[] => model.requests.filter((request) => askedBy(request).id === id);
  return {
    id,
    requests,
    send: (message: string) => user.tool("zoea_send_message", { mysis_id: id, message }),
    asked: (times: number) =>
      expect.poll(() => requests().length, { timeout: 45_000 }).toBeGreaterThanOrEqual(times),
    becomes: (state: string) => untilState(user, name, state),
    transcript: (kind: string) => transcriptOf(user, id, kind),
  };
}

export async function heldCall(user: User) {
  const gates = async () => (await user.api("swarm_list_tasks", { gate: true })).tasks;
  await expect.poll(gates, { timeout: 45_000 }).toHaveLength(1);
  return (await gates())[0];
}
