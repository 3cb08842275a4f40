import { expect, test } from "vitest";
import { STRICT_PROVIDERS } from "../../support/strict-providers.ts";
import { memberOf } from "../../support/swarm.ts";
import { newUser, owner } from "../../support/user.ts";

import { create, scripts, server, strict } from "./stage.ts";

export function providers() {
  test.each(STRICT_PROVIDERS)(
    "%s takes stored reasoning back, after a restart with a new mission",
    async (provider) => {
      const user = newUser(server);
      const { accepted } = strict[STRICT_PROVIDERS.indexOf(provider)];
      const mysis = await create(user, "a", undefined, { provider });
      await mysis.send("go");
      await expect
        .poll(() => mysis.transcript("reply"), { timeout: 45_000 })
        .toContainEqual(expect.stringContaining("Done."));
      await user.api("swarm_stop", { mysis: "a" });
      await user.tool("zoea_broadcast", { message: "A new mission" });
      await user.api("swarm_start", { mysis: "a" });
      await mysis.send("go on");
      const last = () => JSON.stringify(accepted.at(-1));
      await expect.poll(last, { timeout: 45_000 }).toContain("go on");
      for (const serial of [1, 2, 3]) expect(last()).toContain(`thought ${serial}`);
      await user.api("swarm_stop", { mysis: "a" });
    },
  );

  test("the status shows a long Retry-After", async () => {
    const user = newUser(server);
    const refusal = { status: 429, headers: { "retry-after": "86400" } };
    await (await create(user, "a", () => refusal, { provider: "limited" })).send("question");
    const until = async () => Date.parse((await memberOf(user, "a")).rate_limited_until);
    await expect.poll(until, { timeout: 45_000 }).toBeGreaterThan(Date.now() + 80_000_000);
    expect((await user.cli(["swarm", "status"])).stdout).toContain("limited is at its rate limit");
    await user.api("swarm_stop", { mysis: "a" });
  });

  test("a provider that keeps failing errors the mysis, and a start answers the same message", async () => {
    const user = newUser(server);
    const mysis = await create(user, "a", () => ({ status: 503, text: "down\0" }));
    await mysis.send("question");
    await mysis.becomes("errored");
    expect(mysis.requests()).toHaveLength(4);
    expect((await memberOf(user, "a")).last_error).toContain("HTTP 503: down");
    scripts.set(mysis.id, ({ prompt }) => `re: ${prompt}`);
    expect(await user.api("swarm_start", { mysis: "a" })).not.toHaveProperty("last_error");
    await mysis.becomes("idle");
    expect((await mysis.transcript("reply"))[0]).toBe("re: question");
  });

  test("a provider serves the owner's space alone, unless it names others", async () => {
    const user = newUser(server);
    expect((await user.api("swarm_status", {})).providers).toEqual([
      "main",
      "small",
      "limited",
      ...STRICT_PROVIDERS,
    ]);
    await expect(user.api("swarm_create", { name: "a", provider: "private" })).rejects.toThrow(
      "for this space",
    );
    expect((await owner(server).api("swarm_status", {})).providers).toContain("private");
  });
}
