// One pass through the console in a stock Firefox. Playwright drives only its own build, so this takes Puppeteer.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import puppeteer from "puppeteer-core";
import { expect, onTestFinished, test } from "vitest";
import { openInPage, seededViews, signInLink } from "../browser/views.ts";
import { launch } from "../support/launch.ts";
import { newUser } from "../support/user.ts";

const MAC_FIREFOX = "/Applications/Firefox.app/Contents/MacOS/firefox";

function launchFirefox() {
  const onPath = (process.env.PATH?.split(delimiter) ?? []).flatMap((folder) =>
    ["firefox", "firefox-esr"].map((name) => join(folder, name)),
  );
  const executablePath = process.env.FIREFOX_BIN || [...onPath, MAC_FIREFOX].find(existsSync);
  if (!executablePath) throw new Error("Firefox is not installed. Install it, or name it in FIREFOX_BIN.");
  return puppeteer.launch({ browser: "firefox", executablePath, timeout: 120_000 });
}

test("signs in, shows every view at a phone's width, searches, decides, follows changes and signs out", async () => {
  const [server, browser] = await Promise.all([launch({ mode: "embedded" }), launchFirefox()]);
  onTestFinished(() => browser.close().finally(server.stop));
  const user = newUser(server);
  const [views, page] = await Promise.all([seededViews(user.api), browser.newPage()]);
  const faults: unknown[] = [];
  page.on("pageerror", (error) => faults.push(error));
  const count = (selector: string) => page.$$eval(selector, (all) => all.length);
  const see = (text: string) =>
    expect.poll(() => page.$eval("body", (body) => body.textContent)).toContain(text);
  const click = (tag: string, text: string) =>
    page.locator(`::-p-xpath(//${tag}[contains(., "${text}")])`).click();

  await page.setViewport({ width: 360, height: 720 });
  await page.goto(await signInLink(user));
  await see("Live");
  for (const [view, path] of Object.entries(views)) {
    await page.evaluate(openInPage, path);
    await page.waitForFunction(
      "document.querySelector('main h1') && !document.querySelector('[aria-busy=true]')",
    );
    expect.soft(await page.evaluate("document.documentElement.scrollWidth"), view).toBeLessThanOrEqual(360);
    expect.soft(await count("[role=alert]"), view).toBe(view === "fault" ? 1 : 0);
  }

  await click("a", "Memory");
  await page.locator("[type=search]").fill("timetable");
  await click("mark", "timetable");
  await see("jumps by two metres");
  await page.locator(".back").click();
  await expect.poll(() => page.$$eval("[type=search]", ([box]) => box?.value)).toBe("timetable");

  await click("a", "Inbox");
  await click("button", "Approve");
  await page.waitForSelector("dialog .prose");
  await page.keyboard.press("Enter");
  await see("Nothing to decide");
  await user.api("swarm_post_task", { title: "Sail at dawn?", gate: true });
  await see("Sail at dawn?");

  await click("button", "Sign out");
  await page.waitForSelector(".signed-out");
  expect(faults).toEqual([]);
});
