import { type Caller, OWNER, personOf } from "@shoal/contracts";
import fc from "fast-check";
import { expect, test } from "vitest";
import { decideCreate, MAX_TOKENS_OF_PERSON } from "../tokens/decide.ts";
import { decideAccept, decideInvite } from "./decide.ts";

const nobody = { spaceExists: true, inSpace: 0, held: [] };
const minted = { id: "0123456789", name: "laptop", hash: "hash", nonce: "nonce" };
const request = { ...minted, scopes: ["memory:read"], defaultRate: 100, validMs: 1000 };

test("only a person themselves or the owner gets a way in to a name that may hold something", () => {
  const situation = fc.record({
    asker: fc.constantFrom(undefined, "ana", "ben"),
    scopes: fc.constantFrom(["admin"], ["tokens", "memory:read"]),
    name: fc.constantFrom("owner", "ana", "ben"),
    person: fc.option(fc.record({ hasJoined: fc.boolean(), isRemoved: fc.boolean() }), { nil: undefined }),
    again: fc.boolean(),
  });
  let granted = 0;
  const property = fc.property(situation, ({ asker, scopes, name, person, again }) => {
    const creator: Caller = { ...OWNER, tokenId: "id", person: asker, scopes };
    const command = { ...request, creator, person: name, again };
    for (const decide of [decideCreate, decideInvite]) {
      if ("refused" in decide({ ...nobody, person }, command, 0) || name === personOf(creator)) continue;
      granted++;
      expect(scopes).toContain("admin");
      if (name === "owner" || person?.hasJoined) expect(asker).toBeUndefined();
    }
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
  expect(granted).toBeGreaterThan(0);
});

const invitation = {
  person: "ana",
  hash: "code",
  grant: { scopes: ["tokens"] },
  expiresAt: 100,
  invitedBy: "owner",
};
const accept = (held, now: number) =>
  decideAccept({ invitation, holdings: { ...nobody, held } }, { ...minted, invitationHash: "code" }, now);

test("an invitation holds until its time", () => {
  expect(accept([], 99)).toMatchObject({ result: { person: "ana", name: "laptop" } });
  expect(accept([], 100)).toMatchObject({ refused: { code: "invalid_invitation" } });
});

test("a second machine of the same name gets a token of another", () => {
  expect(accept([{ id: "1", name: "laptop" }], 0)).toMatchObject({ result: { name: "laptop-01234567" } });
});

test("one person cannot use up the space's tokens", () => {
  const held = Array.from({ length: MAX_TOKENS_OF_PERSON }, (_, index) => ({
    id: `${index}`,
    name: `${index}`,
  }));
  expect(accept(held, 0)).toMatchObject({ refused: { code: "too_many_tokens" } });
});

test("an invitation outlasts no token that made it", () => {
  const command = { ...request, creator: { ...OWNER, expiresAt: 10 }, person: "ana", again: false };
  expect(decideInvite(nobody, command, 0)).toMatchObject({
    events: [{ data: { expiresAt: 10, grant: { expiresAt: 10 } } }],
  });
});
