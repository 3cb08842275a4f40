import { embeddedBus } from "@shoal/bus";
import { OWNER } from "@shoal/contracts";
import type { AuditTally } from "@shoal/contracts/access/operations";
import { afterEach, expect, test, vi } from "vitest";
import { AuditTrail } from "./audit.ts";
import { RateLimit } from "./rate-limit.ts";
import { StoredTokens } from "./stored-tokens.ts";

afterEach(() => vi.useRealTimers());

test("a revocation whose notice is lost bites within a second, and until then calls cost no request", async () => {
  vi.useFakeTimers({ toFake: ["performance"] });
  const bus = embeddedBus();
  const log = { position: 1, revoked: false, requests: 0 };
  const answer = (output: () => unknown) => async () => ({ output: output(), request: log.requests++ });
  bus.serve(
    "shoal.access.access_head",
    answer(() => ({ position: log.position })),
  );
  bus.serve(
    "shoal.access.access_lookup",
    answer(() => (log.revoked ? {} : { found: { caller: OWNER, position: log.position } })),
  );
  const tokens = new StoredTokens(bus);
  for (let call = 0; call < 100; call++) expect(await tokens.callerOf("shoal_a")).toEqual(OWNER);
  expect(log.requests).toBe(2);

  Object.assign(log, { position: 2, revoked: true });
  vi.advanceTimersByTime(900);
  expect(await tokens.callerOf("shoal_a")).toBeUndefined();
});

test("a token may burst for ten seconds' worth, and then keeps to its rate", () => {
  const limit = new RateLimit(2);
  for (let call = 0; call < 20; call++) limit.spend(OWNER, 0);
  expect(() => limit.spend(OWNER, 400)).toThrow("2 calls a second");
  limit.spend({ ...OWNER, tokenId: "another" }, 400);
  limit.spend(OWNER, 500);
  expect(() => limit.spend(OWNER, 500)).toThrow();
});

test("the audit trail outlasts an outage, and a flood of names does not swell it", async () => {
  const stored = new Map<string, AuditTally>();
  let down = true;
  const trail = new AuditTrail(async (tallies) => {
    if (down) throw new Error("down");
    for (const tally of tallies) stored.set(tally.id, tally);
  });
  for (let call = 0; call < 5000; call++) trail.count(OWNER, `tool_${call}`, 0);
  await expect(trail.flush()).rejects.toThrow("down");
  trail.count(OWNER, "tool_0", 3_600_000);
  down = false;
  await trail.flush();
  expect(stored.size).toBe(202);
  expect([...stored.values()].reduce((sum, { calls }) => sum + calls, 0)).toBe(5001);
});
