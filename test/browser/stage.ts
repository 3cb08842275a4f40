import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Browser, BrowserContextOptions, Page } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { type Launched, launch } from "../support/launch.ts";
import { scratchFolder } from "../support/scratch.ts";
import { type ScriptedModel, scriptedModel } from "../support/scripted-model.ts";
import { stdioMock } from "../support/upstreams/gateways.ts";
import { newUser, type User } from "../support/user.ts";
import { launchChromium } from "./chromium.ts";
import { seededViews, signInLink } from "./views.ts";

const CLOCK = fileURLToPath(new URL("../support/clock.cjs", import.meta.url));
const TIMEOUT_MS = 30_000;
const POLLING = { timeout: TIMEOUT_MS, interval: 20 };

/** What all browser tests share. `sample` is an admin of a space with the demo's data, which no test changes. */
export const stage = {} as {
  server: Launched;
  /** The server's temporary folder. */
  temporary: ReturnType<typeof scratchFolder>;
  browser: Browser;
  model: ScriptedModel;
  sample: User;
  views: Awaited<ReturnType<typeof seededViews>>;
};

export function setUpStage() {
  beforeAll(async () => {
    stage.temporary = scratchFolder();
    stage.model = await scriptedModel();
    const config = {
      providers: { scripted: stage.model.provider },
      mcpServers: {
        mock: { ...stdioMock("kit", "mock"), spaces: ["*"] },
        broken: { command: process.execPath, args: ["-e", "process.exit(1)"], spaces: ["*"] },
      },
      swarm: { maxNudges: 0 },
    };
    [stage.server, stage.browser] = await Promise.all([
      launch({
        mode: "embedded",
        config,
        env: { TMPDIR: stage.temporary.path, NODE_OPTIONS: `--require "${CLOCK}"` },
      }),
      launchChromium(),
    ]);
    stage.sample = newUser(stage.server);
    stage.views = await seededViews(stage.sample.api);
  }, 300_000);
  afterAll(async () => {
    await Promise.all([stage.browser?.close(), stage.server?.stop(), stage.model?.stop()]);
    stage.temporary.remove();
  });
}

/** A browser of its own, in which an uncaught error or a breach of the content security policy fails the test. */
export async function newPage(options?: BrowserContextOptions) {
  const context = await stage.browser.newContext(options);
  context.setDefaultTimeout(TIMEOUT_MS);
  const faults: string[] = [];
  context.on("weberror", (error) => faults.push(String(error.error())));
  context.on(
    "console",
    (message) => /Content Security Policy|Trusted/.test(message.text()) && faults.push(message.text()),
  );
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  return context.newPage();
}

export async function signedIn(user: User, path = "/", options?: BrowserContextOptions) {
  const page = await newPage(options);
  await page.goto(await signInLink(user, path));
  await page.getByText("Live", { exact: true }).waitFor();
  return page;
}

export function see(page: Page, text: string | RegExp) {
  return page.getByText(text).first().waitFor();
}

export function press(page: Page, name: string) {
  return page.getByRole("button", { name, exact: true }).first().click();
}

export function follow(page: Page, name: string | RegExp) {
  return page.getByRole("link", { name }).first().click();
}

export async function confirm(page: Page, name: string) {
  await page.getByRole("dialog").getByRole("button", { name }).click();
  await page.getByRole("dialog").waitFor({ state: "detached" });
}

/** For `toEqual`: the texts of what a selector finds, polled. */
export function texts(page: Page, selector: string) {
  return expect.poll(() => page.locator(selector).allTextContents(), POLLING);
}

/** For `toEqual`: the permissions of each upload's folder, polled. */
export function uploadsOnDisk() {
  const { path } = stage.temporary;
  const uploads = () => readdirSync(path).filter((name) => name.startsWith("shoal-upload-"));
  return expect.poll(() => uploads().map((name) => statSync(join(path, name)).mode & 0o777), POLLING);
}
