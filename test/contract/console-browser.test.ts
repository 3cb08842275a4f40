// The one browser test that runs in both modes. The others are in test/browser.
import { expect, inject, onTestFinished, test } from "vitest";
import { launchChromium } from "../browser/chromium.ts";
import { signInLink } from "../browser/views.ts";
import { tlsProxy } from "../support/tls-proxy.ts";
import { newUser } from "../support/user.ts";

const server = inject("server");

test("behind TLS a browser signs in with a secure cookie, writes, sees changes live, and signs out", async () => {
  const user = newUser(server);
  const [proxy, browser] = await Promise.all([tlsProxy(server.url), launchChromium()]);
  onTestFinished(() => browser.close().finally(proxy.stop));
  const page = await browser.newPage({ ignoreHTTPSErrors: true });
  await page.goto((await signInLink(user, "/swarm?tab=tasks")).replace(server.url, proxy.url));
  await page.getByText("Live", { exact: true }).waitFor();
  expect(await page.context().cookies()).toMatchObject([
    { secure: true, httpOnly: true, sameSite: "Strict" },
  ]);

  await page.getByRole("button", { name: "New task" }).click();
  await page.getByLabel("Title").fill("Chart the channel");
  await page.keyboard.press("Enter");
  await page.getByRole("link", { name: "Chart the channel" }).waitFor();
  await user.api("swarm_post_task", { title: "Sound the bar" });
  await page.getByRole("link", { name: "Sound the bar" }).waitFor();

  await page.getByRole("button", { name: "Sign out" }).click();
  await page.getByText("Sign in to Shoal").waitFor();
  await expect.poll(() => page.context().cookies()).toEqual([]);
});
