import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Browser, BrowserContextOptions, Locator, Page } from "playwright-core";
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
export const DESKTOP = { width: 1280, height: 720 };
export const PHONE = { width: 360, height: 720 };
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

/** Pages that earlier tests are done with. A new one costs a process, and compiles the console's script again. */
const idlePages: Page[] = [];

/**
 * A signed-out browser, in which an uncaught error or a breach of the content security policy fails the test.
 * With `options` it is a new one, whose cache is empty too.
 */
export async function newPage(options?: BrowserContextOptions) {
  const page = (!options && idlePages.pop()) || (await (await stage.browser.newContext(options)).newPage());
  const context = page.context();
  context.setDefaultTimeout(TIMEOUT_MS);
  const faults: string[] = [];
  context.on("weberror", (error) => faults.push(String(error.error())));
  context.on(
    "console",
    (message) => /Content Security Policy|Trusted/.test(message.text()) && faults.push(message.text()),
  );
  onTestFinished(async ({ task }) => {
    if (options || task.result?.state === "fail") await context.close();
    // A page that is still on its way elsewhere, as after a sign-out, cannot be recycled.
    else await recycle(page).catch(() => context.close());
    expect(faults).toEqual([]);
  });
  return page;
}

async function recycle(page: Page) {
  const context = page.context();
  await page.evaluate(() => localStorage.clear());
  await Promise.all([context.clearCookies(), page.unrouteAll({ behavior: "ignoreErrors" })]);
  // Of the same origin, so that the browser keeps its process. The next link then loads the console anew.
  await page.goto(`${stage.server.url}/healthz`);
  await Promise.all([page.setViewportSize(DESKTOP), page.emulateMedia({ colorScheme: "light" })]);
  context.removeAllListeners("weberror").removeAllListeners("console");
  page.removeAllListeners("request").removeAllListeners("response");
  idlePages.push(page);
}

export async function signedIn(user: User, path = "/", options?: BrowserContextOptions) {
  const [page, link] = await Promise.all([newPage(options), signInLink(user, path)]);
  await page.goto(link);
  await shown(page.getByText("Live", { exact: true }));
  return page;
}

/** Waits for a locator's first element. Playwright's own waits soon look only twice a second. */
export async function shown(locator: Locator) {
  await expect.poll(() => locator.first().isVisible(), { ...POLLING, message: String(locator) }).toBe(true);
  return locator.first();
}

export async function see(page: Page, text: string | RegExp) {
  await shown(page.getByText(text));
}

export async function press(page: Page, name: string) {
  await (await shown(page.getByRole("button", { name, exact: true }))).click();
}

export async function follow(page: Page, name: string | RegExp) {
  await (await shown(page.getByRole("link", { name }))).click();
}

export async function confirm(page: Page, name: string) {
  await page.getByRole("dialog").getByRole("button", { name }).click();
  await texts(page, "dialog").toEqual([]);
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
