import { CONSOLE_PAGES } from "@shoal/contracts/console";
import axe from "axe-core";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { DESKTOP, PHONE, see, signedIn, stage, texts } from "../stage.ts";
import { visit } from "../views.ts";

async function violations(page: Page, options: axe.RunOptions = {}) {
  const found = await page.evaluate<axe.Result[]>(
    `axe.run(${JSON.stringify({ ...options, resultTypes: ["violations"] })}).then((run) => run.violations)`,
  );
  return found.flatMap(({ id, nodes }) => nodes.map(({ target }) => `${id}: ${target}`));
}

/** What looks as if it could be pressed, and is no stop for the Tab key. A calendar's days have date fields instead. */
function unreachable(page: Page) {
  return page.evaluate(() =>
    [...document.querySelectorAll<HTMLElement>("main *:not(.days *)")]
      .filter((each) => each.checkVisibility() && getComputedStyle(each).cursor === "pointer")
      .filter(
        (each) => !each.closest("a[href], button, input, summary, label")?.matches(':not([tabindex="-1"])'),
      )
      .map((each) => each.outerHTML.slice(0, 100)),
  );
}

export function accessibility() {
  test("axe finds nothing in any view, light and wide or dark and narrow, and none is too wide", async () => {
    const page = await signedIn(stage.sample);
    const paths = Object.values(stage.views).map((path) => path.split("?")[0]);
    expect(new Set(paths)).toEqual(new Set(CONSOLE_PAGES));
    await page.evaluate(axe.source);
    for (const [view, path] of Object.entries(stage.views)) {
      await page.emulateMedia({ colorScheme: "light" });
      await page.setViewportSize(DESKTOP);
      await visit(page, path);
      expect.soft(await violations(page), view).toEqual([]);

      expect.soft(await unreachable(page), view).toEqual([]);

      await page.emulateMedia({ colorScheme: "dark" });
      await page.setViewportSize(PHONE);
      expect
        .soft(await violations(page, { runOnly: ["color-contrast", "scrollable-region-focusable"] }), view)
        .toEqual([]);
      expect.soft(await page.evaluate("document.documentElement.scrollWidth"), view).toBe(PHONE.width);
    }
  });

  test("a keyboard alone finds a conversation, and opens and leaves a dialog", async () => {
    const page = await signedIn(stage.sample);
    const focused = () => page.evaluate(() => document.activeElement?.textContent ?? "");
    async function tabTo(text: string) {
      for (let stop = 0; stop < 40 && !(await focused()).startsWith(text); stop++)
        await page.keyboard.press("Tab");
      await page.keyboard.press("Enter");
    }
    await tabTo("Memory");
    await see(page, "Activity");
    await tabTo("Forgotten");
    await see(page, "Nothing is forgotten");
    await tabTo("Remembered");
    await see(page, "Activity");
    for (let stop = 0; stop < 3; stop++) await page.keyboard.press("Tab");
    await page.keyboard.type("timetable");
    await texts(page, "mark").toEqual(["timetable"]);
    await tabTo("Spikes at Ferry Slip");
    await see(page, "jumps by two metres");
    await tabTo("Forget");
    await see(page, "Forget “Spikes at Ferry Slip”?");
    await page.evaluate(axe.source);
    expect(await violations(page)).toEqual([]);
    await page.keyboard.press("Escape");
    await expect.poll(focused).toBe("Forget");
  });
}
