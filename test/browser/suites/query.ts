import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "../../support/scratch.ts";
import { newUser } from "../../support/user.ts";
import { follow, press, see, signedIn, stage, texts } from "../stage.ts";
import { visit } from "../views.ts";

async function csvOf(page: Page) {
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Download CSV")]);
  return (await readFile(await download.path(), "utf8")).trimEnd().split("\r\n");
}

export function query() {
  test("completes a query, shows a fault at its place, sorts, charts, and follows a record's links and history", async () => {
    const page = await signedIn(stage.sample, "/query");
    await see(page, "8 records");
    const editor = page.getByRole("textbox", { name: "Query" });
    await editor.pressSequentially("find inc");
    await editor.press("Tab");
    await editor.pressSequentially("where (Ca");
    await editor.press("Tab");
    await editor.pressSequentially("= Fo");
    await editor.press("ArrowDown");
    await editor.press("Enter");
    expect(await editor.inputValue()).toBe("find incident where (Cause = Fouling ");
    await editor.pressSequentially("ro Hours > 40)");
    await editor.press("Enter");
    await texts(page, ".mirror u").toEqual(["ro"]);

    await editor.fill("find incident where (Cause = Fouling or Hours > 40)");
    await editor.press("Enter");
    await follow(page, "Hours");
    await texts(page, "td a").toEqual([
      "Weed in the intake",
      "Barnacles on the sensor",
      "Cable cut by dredging",
    ]);
    await page.getByLabel("Group by").selectOption("Cause");
    await page.getByLabel("Measure").selectOption("Sum of Hours");
    await texts(page, ".bars > div").toEqual(["Network41", "Fouling19"]);
    await editor.fill("find incident where Hours > 40");
    await editor.press("Enter");
    await texts(page, "td a").toEqual(["Cable cut by dredging"]);
    expect(await page.getByLabel("Group by").inputValue()).toBe("");

    await follow(page, "Cable cut by dredging");
    await follow(page, /Version 1/);
    await texts(page, ".facts > div").toContain("StatusOpen");
    await follow(page, "Show it as it is now");
    await texts(page, ".facts > div").toContain("StatusClosed");
    await follow(page, /^Dry Dock/);
    await texts(page, "h1").toEqual(["Dry Dock"]);
  });

  test("charts small values, and opens a record of Shoal's own", async () => {
    const user = newUser(stage.server);
    await user.api("record_save", { name: "North", tags: ["gauge"], fields: { Drift: 0.0025 } });
    await user.api("swarm_post_task", { title: "Level the gauge" });
    const page = await signedIn(user, "/query?q=find+gauge&by=tags&measure=avg:Drift");
    await texts(page, ".bars dd").toEqual(["0.0025"]);
    await page.goto(`${user.url}/query?q=find+*&workspace=shoal`);
    await follow(page, "Level the gauge");
    await texts(page, "h1").toEqual(["Level the gauge"]);
    await see(page, "Nothing links to it");
  });

  test("shows the fields of find *, both links of a pair, and a change deep in a text", async () => {
    const user = newUser(stage.server);
    const save = (id: string, other: string, end: string) =>
      user.api("record_save", {
        id,
        name: id,
        description: `${"kelp ".repeat(100)}${end}`,
        fields: { Depth: 17, ...(other && { Twin: { ref: other } }) },
      });
    await save("north", "", "ebb");
    await save("south", "north", "ebb");
    await save("north", "south", "flood");
    const page = await signedIn(user, "/query?q=find+*");
    await texts(page, "th").toEqual(["name", "Depth", "Twin", "created"]);
    expect((await csvOf(page))[0]).toContain("Depth");
    await follow(page, /^north$/);
    await texts(page, ".item > .small").toEqual(["Twin · outgoing", "Twin · incoming"]);
    await texts(page, "ins").toContainEqual(expect.stringMatching(/^….*kelp flood$/));

    for (let tide = 0; tide < 25; tide++) await save("north", "south", `tide ${tide}`);
    await follow(page, "Earlier versions");
    await texts(page, "a.item > strong").toContain("Version 1 · added");
  });

  test("a note's links are live in every spelling, and its version shows the whole of its import", async () => {
    const user = newUser(stage.server);
    const scratch = scratchFolder();
    onTestFinished(scratch.remove);
    const vault = join(scratch.path, "vault");
    await mkdir(join(vault, "Sea charts"), { recursive: true });
    const links =
      "[[Zostera#Beds|the beds]], [[eelgrass]], [a chart](Sea%20charts/Sound.md), [[Unwritten]], `[[code]]`";
    await writeFile(join(vault, "Anchorage.md"), `${links} [x](javascript:alert(1))`);
    await writeFile(join(vault, "Sea charts/Sound.md"), "kelp ".repeat(60_000));
    await writeFile(join(vault, "Zostera.md"), "---\naliases: [Eelgrass]\n---\nBack to [[Anchorage]]");
    expect(await user.cli(["import", vault])).toMatchObject({ code: 0 });
    await user.api("record_save", { name: "Later" });

    const page = await signedIn(user, "/query?q=find+*&id=Anchorage.md");
    await follow(page, /Version 1/);
    await see(page, "an earlier version");
    await texts(page, ".prose a").toEqual(["the beds", "eelgrass", "a chart"]);
    await texts(page, ".prose :is(.unlinked, code)").toEqual(["Unwritten", "[[code]]"]);
    await follow(page, "eelgrass");
    await texts(page, "h1").toEqual(["Zostera"]);
    await visit(page, page.url().replace(/&id=[^&]*/, ""));
    await see(page, "3 records");
  });

  test("downloads every match as CSV, keeps the newest of too many periods, and answers as of an earlier time", async () => {
    const user = newUser(stage.server);
    const records = Array.from({ length: 1001 }, (_, place) => ({
      id: `b${place}`,
      name: place === 0 ? "=1+1" : `Bøye ${place}`,
      tags: ["buoy"],
      fields: [],
      created: Date.UTC(2020, 0, 1 + place),
      digest: "1",
    }));
    for (const part of [records.slice(0, 1000), records.slice(1000)])
      await user.api("record_import", { workspace: "sea", source: "test", records: part });
    const page = await signedIn(user, "/query?q=find+buoy+select+name");
    const [heading, ...lines] = await csvOf(page);
    expect(heading).toBe("\uFEFFname");
    expect(new Set(lines)).toEqual(new Set(["'=1+1", ...records.slice(1).map(({ name }) => name)]));

    await page.getByLabel("Group by").selectOption("created:day");
    await texts(page, ".bars > :is(:first-child, :last-child) dt").toEqual(["2020-01-02", "2022-09-27"]);
    await see(page, "the newest 1000 of 1001");

    await page.getByLabel("As of").fill("2020-01-01");
    await see(page, "No records match");
  });
}
