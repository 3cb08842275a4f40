import { type Caller, hasScope, OWNER } from "@shoal/contracts";
import { DEFAULT_SCOPES } from "@shoal/contracts/access/scopes";
import fc from "fast-check";
import { expect, test } from "vitest";
import { type CreateToken, decideCreate, MAX_TOKENS } from "./decide.ts";

const existing = { spaceExists: true, inSpace: 0, held: [] };
const command: CreateToken = {
  id: "id",
  name: "laptop",
  person: "owner",
  hash: "hash",
  nonce: "nonce",
  scopes: ["memory:read"],
  creator: OWNER,
  defaultRate: 100,
};

test("no token gets more than its creator has, nor the owner's or the internal scope", () => {
  const scopes = fc.subarray([...DEFAULT_SCOPES, "upstream:files", "admin", "owner", "internal", "any"], {
    minLength: 1,
    maxLength: 3,
  });
  const limit = fc.option(fc.integer({ min: 1, max: 300 }), { nil: undefined });
  const asked = fc.record({ scopes, lifeMs: limit, callsPerSecond: limit });
  const held = fc.record({ scopes, expiresAt: limit, callsPerSecond: limit });
  const property = fc.property(asked, held, (wish, limits) => {
    const creator: Caller = { ...OWNER, ...limits };
    const decision = decideCreate(existing, { ...command, ...wish, creator }, 0);
    const mayGrant = (scope: string) =>
      !["owner", "internal", "any"].includes(scope) && hasScope(creator, scope);
    expect("refused" in decision).toBe(!wish.scopes.every(mayGrant));
    if ("refused" in decision) return;
    const { expiresAt = Infinity, callsPerSecond = command.defaultRate } = decision.result;
    expect(expiresAt).toBe(Math.min(wish.lifeMs ?? Infinity, creator.expiresAt ?? Infinity));
    const creatorsRate =
      creator.callsPerSecond ?? (hasScope(creator, "owner") ? Infinity : command.defaultRate);
    expect(callsPerSecond).toBeLessThanOrEqual(creatorsRate);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test("a space's first token makes the space", () => {
  expect(decideCreate({ ...existing, spaceExists: false }, command, 0)).toMatchObject({
    events: [{ type: "SpaceCreated" }, { type: "TokenCreated", stream: "id" }],
  });
});

test.each([
  [{ held: [{ id: "other", name: "laptop" }] }, {}, "name_taken"],
  [{}, { name: "owner" }, "name_taken"],
  [{ inSpace: MAX_TOKENS }, {}, "too_many_tokens"],
])("given %o, %o is refused as %s", (given, when, code) => {
  expect(decideCreate({ ...existing, ...given }, { ...command, ...when }, 0)).toMatchObject({
    refused: { code },
  });
});
