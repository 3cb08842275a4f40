import { once } from "node:events";
import { mkdirSync, readdirSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { PAGE_KEY_HEADER, SIGN_IN_PATH, SIGN_OUT_PATH } from "@shoal/contracts/console";
import { expect, onTestFinished, test } from "vitest";
import { beginUpload } from "../../support/upload.ts";
import { newUser, userWithToken } from "../../support/user.ts";
import { newPage, press, see, shown, signedIn, stage, uploadsOnDisk } from "../stage.ts";
import { signInLink } from "../views.ts";

export function session() {
  test("the link of shoal open signs one browser in, leaves no token to scripts, and dies with its token", async () => {
    const admin = newUser(stage.server);
    const { token } = await admin.api("access_token_create", { name: "desk" });
    const link = (await userWithToken(stage.server, token).cli(["open"])).stdout.trim();
    const page = await newPage({});
    await page.goto(link);
    await see(page, `desk · ${admin.space}`);
    expect(page.url()).toBe(`${stage.server.url}/`);

    const readable = await page.evaluate(() => [
      document.cookie,
      ...Object.values(localStorage),
      ...Object.values(sessionStorage),
    ]);
    for (const text of readable)
      expect((await userWithToken(stage.server, text).http("/openapi.json")).status).toBe(401);
    const bytes = await page.evaluate(() =>
      (performance.getEntries() as PerformanceResourceTiming[]).reduce(
        (sum, { transferSize = 0 }) => sum + transferSize,
        0,
      ),
    );
    expect(bytes).toSatisfy((sum: number) => sum > 20_000 && sum < 150_000);

    const second = await newPage();
    await second.goto(link);
    await see(second, "used already");

    await admin.api("access_token_revoke", { name: "desk" });
    await see(page, "This session has ended.");
  });

  test("a link outlasts a failed attempt to reach the server", async () => {
    const page = await newPage({});
    await page.clock.install();
    await page.route(`**${SIGN_IN_PATH}`, (route) => route.abort(), { times: 1 });
    await page.goto(await signInLink(newUser(stage.server)));
    await see(page, "Cannot reach Shoal");
    await page.clock.fastForward("00:05");
    await see(page, "Nothing is saved yet");
    expect(page.url()).toBe(`${stage.server.url}/`);
  });

  test("a page on another port of this host can do nothing with the cookie, though it is sent there, and a sign-out voids even both halves", async () => {
    const user = newUser(stage.server);
    const page = await signedIn(user);
    let cookie = "";
    const neighbour = createServer((request, response) => {
      cookie ||= request.headers.cookie ?? "";
      response.end("Another app");
    });
    await once(neighbour.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void neighbour.close().closeAllConnections());

    const other = await page.context().newPage();
    onTestFinished(() => other.close());
    await other.goto(`http://127.0.0.1:${(neighbour.address() as AddressInfo).port}/api/`);
    const remember = `${stage.server.url}/api/memory_remember`;
    const write = {
      method: "POST",
      body: '{"text":"planted"}',
      headers: { "content-type": "application/json" },
    };
    for (const url of [remember, stage.server.url + SIGN_OUT_PATH])
      for (const mode of ["cors", "no-cors"] as const)
        await other.evaluate(([to, init]) => fetch(to, init).then(String, String), [
          url,
          { ...write, mode, credentials: "include" },
        ] as const);
    expect(cookie).toMatch(/^shoal_/);
    expect((await fetch(remember, { ...write, headers: { ...write.headers, cookie } })).status).toBe(401);
    expect(await user.api("memory_stats", {})).toMatchObject({ notes: 0 });

    await page.reload();
    const pageKey = await page.evaluate(() => Object.values(localStorage)[0]);
    const withBothHalves = () =>
      fetch(remember, { ...write, headers: { ...write.headers, cookie, [PAGE_KEY_HEADER]: pageKey } });
    expect((await withBothHalves()).status).toBe(200);
    await press(page, "Sign out");
    await see(page, "Sign in to Shoal");
    await expect.poll(() => page.context().cookies(), { timeout: 30_000 }).toEqual([]);
    expect((await withBothHalves()).status).toBe(401);
  });

  test("a sign-out clears the page though the server does not answer", async () => {
    const page = await signedIn(newUser(stage.server));
    await page.route(`**${SIGN_OUT_PATH}`, () => {});
    await press(page, "Sign out");
    await see(page, "Sign in to Shoal");
  });

  test("after a crash the page is live again, a link is still good only once, and no upload is left", async () => {
    const user = newUser(stage.server);
    const link = await signInLink(user);
    const page = await newPage();
    await page.goto(link);
    await see(page, "Nothing is saved yet");
    void beginUpload(user);
    // The file is written only once the process that removes it after a crash is running.
    await expect
      .poll(() => readdirSync(stage.temporary.path, { recursive: true }).join())
      .toContain("half.json");

    const [{ child }] = stage.server.processes;
    await child.stop("SIGKILL");
    await uploadsOnDisk().toEqual([]);
    // As a power cut leaves it. No process has such an id.
    mkdirSync(join(stage.temporary.path, "shoal-upload-99999999-a1b2c3"));
    await see(page, "The connection to Shoal is lost");
    await see(page, "Shoal does not answer");
    await child.start();
    await uploadsOnDisk().toEqual([]);
    await shown(page.getByText("Live", { exact: true }));
    await user.api("memory_remember", { text: "The tide has turned." });
    await see(page, "The tide has turned.");

    const late = await newPage();
    await late.goto(link);
    await see(late, "used already");
  });
}
