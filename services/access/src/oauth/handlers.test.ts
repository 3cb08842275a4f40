import { OWNER } from "@shoal/contracts";
import { EventStore } from "@shoal/event-store";
import { expect, onTestFinished, test } from "vitest";
import { engines } from "../../../../test/support/engines.ts";
import { eventTypes } from "../events.ts";
import { spaceProjection } from "../spaces/projection.ts";
import { tokenProjection } from "../tokens/projection.ts";
import { CODE_LIFE_MS, IDLE_LIFE_MS } from "./decide.ts";
import { oauthHandlers, revokeLapsedGrants } from "./handlers.ts";
import { oauthProjection } from "./projection.ts";

test("unused grants are revoked in time, an expired one is not listed, and a replay gives the same rows at each stage", async () => {
  const { database, dispose } = await engines.PGlite();
  onTestFinished(() => database.close().then(dispose));
  let [now, generation] = [0, 1];
  const definition = {
    name: "access",
    migrations: new URL("../../migrations", import.meta.url),
    events: eventTypes,
    projections: [spaceProjection, tokenProjection, oauthProjection],
  };
  const store = await EventStore.open(database, definition, { now: () => now });
  const handlers = oauthHandlers({ store, config: { access: {} } });
  const call = { space: OWNER.space, caller: OWNER, actor: "tester", traceId: "trace" };

  for (const id of ["unredeemed", "idle", "busy", "expired"]) {
    const consenter = id === "expired" ? { ...OWNER, expiresAt: 1 } : OWNER;
    const client = { clientId: id, clientName: id, redirectUri: "https://chat.example/", resource: "" };
    const consent = { ...client, codeHash: id, codeChallenge: "", salt: "" };
    await handlers.access_grant_create({ id, name: id, scopes: ["memory:read"], consent, consenter }, call);
    if (id !== "unredeemed") await handlers.access_grant_redeem({ id, familyHash: id }, call);
  }
  async function leftAt(time: number) {
    now = time;
    await handlers.access_grant_refresh({ id: "busy", generation: generation++ }, call);
    await revokeLapsedGrants(store, now);
    expect(await store.verify()).toEqual([]);
    return (await handlers.access_grant_list({}, call)).grants.map(({ id }) => id);
  }

  expect(await leftAt(CODE_LIFE_MS - 1)).toEqual(["busy", "idle", "unredeemed"]);
  expect(await leftAt(CODE_LIFE_MS)).toEqual(["busy", "idle"]);
  expect(await leftAt(IDLE_LIFE_MS)).toEqual(["busy"]);
});
