import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { type Launched, launch } from "../support/launch.ts";
import { proxyWithToken } from "../support/token-proxy.ts";
import { forAllSpaces, stdioMock } from "../support/upstreams/gateways.ts";
import { newUser } from "../support/user.ts";
import { runSuite, scoredScenarios } from "./suite.ts";

let shoal: Launched;

beforeAll(async () => {
  // The suite calls its fixtures by fixed names, so they are mounted bare.
  const fixtures = { ...stdioMock("conformance"), prefix: "", maxSessions: 8 };
  shoal = await launch({ mode: "embedded", config: { mcpServers: forAllSpaces({ fixtures }) } });
  const state = async () => (await newUser(shoal).api("upstream_list", {})).servers[0].state;
  await vi.waitFor(async () => expect(await state()).toBe("up"), 60_000);
});
afterAll(() => shoal.stop());

test.each(["2025-11-25", "2026-07-28"])("every scored server scenario of %s passes", async (revision) => {
  const outcome = await runSuite("server", revision, ["--url", await proxyWithToken(newUser(shoal))]);
  expect(scoredScenarios("server", revision).length).toBeGreaterThanOrEqual(30);
  expect(outcome).toEqual({ exitedCleanly: true, failedChecks: {} });
});
