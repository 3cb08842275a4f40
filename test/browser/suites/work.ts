import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { newPerson, newUser } from "../../support/user.ts";
import { confirm, follow, PHONE, press, see, signedIn, stage, texts, uploadsOnDisk } from "../stage.ts";
import { visit } from "../views.ts";

const repo = "example.org/harbour/winch";

function drop(page: Page, files: Record<string, string>) {
  return page.evaluate((contents) => {
    const dataTransfer = new DataTransfer();
    for (const [name, text] of Object.entries(contents)) dataTransfer.items.add(new File([text], name));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
  }, files);
}

export function work() {
  test("one search, from the keyboard, leads to a failed step, its file's history and the repository", async () => {
    const page = await signedIn(stage.sample, "/swarm", {
      permissions: ["clipboard-read", "clipboard-write"],
    });
    await page.keyboard.press("/");
    await page.keyboard.type("batch");
    await texts(page, ".item .badge.accent").toEqual(
      expect.arrayContaining(["message", "step", "record", "thought", "task"]),
    );
    await page.keyboard.press("Control+k");
    await page.keyboard.type("retry sent daily totals doubl");
    await texts(page, ".item:first-child mark").toContain("doubled");
    await page.keyboard.press("ArrowDown");
    await page.keyboard.press("Enter");

    await texts(page, ".step.failed[aria-current] .command").toEqual(["make bench-test CASE=dropped_link"]);
    await texts(page, ".steps summary .badge").toEqual(["1 failed"]);
    await texts(page, ".diff del").toContain("-upload(batch);\n");
    await texts(page, ".step .hash").toEqual(["4be81c0"]);
    expect(await page.locator(".steps [open]").count()).toBe(1);
    await press(page, "Handoff");
    await page.getByRole("dialog").getByRole("button", { name: "Copy" }).click();
    expect(await page.evaluate("navigator.clipboard.readText()")).toContain(
      "Files changed: firmware/upload.c",
    );
    await page.keyboard.press("Escape");

    await follow(page, "firmware/upload.c");
    await texts(page, ".item strong").toEqual([
      "Gaps in the readings after the storm",
      "Clock drift on the loggers",
    ]);
    await follow(page, /Set the clock/);
    await texts(page, ".step[aria-current] .hash").toEqual(["91d0a3f"]);
    await follow(page, "harbour/tidewatch");
    for (const text of ["When to page someone", "during a spring tide", "Order a larger solar panel"])
      await see(page, text);
    expect(await page.getByText("Reproduce the lost readings").count()).toBe(0);
  });

  test("a note is written, edited, pinned, reviewed, expired and revived, and sharing never comes up", async () => {
    const user = newUser(stage.server);
    const page = await signedIn(user, "/notes");
    await press(page, "New note");
    await page.getByLabel("Text").fill("The winch server listens on port 4000.");
    await page.getByRole("dialog").getByLabel("Repository").fill(repo);
    await confirm(page, "Save");
    await follow(page, /port 4000/);
    await press(page, "Edit");
    await page.getByLabel("Text").fill("The winch server listens on port 5000.");
    await confirm(page, "Save");
    await texts(page, ".prose").toEqual([expect.stringContaining("5000"), expect.stringContaining("4000")]);
    await press(page, "Pin");
    await texts(page, ".page-head .badge").toEqual(["pinned"]);
    expect(await page.locator("main").textContent()).not.toMatch(/private|share/i);

    await press(page, "Expire");
    await confirm(page, "Expire");
    expect((await user.api("memory_notes", {})).notes).toEqual([]);
    await page.getByRole("button", { name: "Revive" }).press("Enter");
    await texts(page, ".page-head .badge").toEqual(["pinned"]);

    await user.api("memory_remember", { text: "The winch server listens on port 6000.", repo });
    await visit(page, "/notes?tab=review");
    await press(page, "Keep only this");
    await see(page, "Nothing needs a look");
    expect((await user.api("memory_notes", {})).notes).toMatchObject([
      { text: expect.stringContaining("6000") },
    ]);
  });

  test("a person sees what is private and what is shared, and changes only their own", async () => {
    const user = newUser(stage.server);
    const [ana, ben] = ["ana", "ben"].map((name) => newPerson(stage.server, user, name));
    const messages = [{ role: "user", text: "Why does the winch stall?" }];
    await ana.api("memory_insert", { repo, conversation_json: { title: "Stalls", messages } });
    await ben.api("memory_remember", { repo, text: "Grease it weekly." });
    const seenByBen = async () => (await ben.api("memory_stats", {})).conversations;

    const page = await signedIn(ana, `/repos?id=${repo}`);
    await texts(page, ".meta .badge").toEqual(["private", "shared by ben"]);
    expect(await page.getByRole("button", { name: "Pin" }).count()).toBe(0);
    await press(page, "Share sessions");
    await see(page, "This changes 1 session.");
    expect(await seenByBen()).toBe(0);
    await confirm(page, "Share");
    expect(await seenByBen()).toBe(1);
    await follow(page, /Stalls/);
    await press(page, "Make private");
    await texts(page, ".page-head .badge").toEqual(["private"]);
    expect(await seenByBen()).toBe(0);
  });

  test("files that are dropped on any view are imported, and a bad one is told why not", async () => {
    const user = newUser(stage.server);
    const page = await signedIn(user, "/thinking");
    const chat = [{ title: "Moorings", messages: [{ role: "user", content: "The east buoy drags." }] }];
    await drop(page, {
      "chats.json": JSON.stringify(chat),
      "cut.zip": "PK\x03\x04",
      "crew.csv": "name\nAda\n",
    });
    await texts(page, ".job .badge").toEqual(["imported", "failed", "needs a type"]);
    await see(page, "cut.zip: The zip is damaged or incomplete.");
    await page.locator(".job:last-child").getByLabel("Each row is a").fill("person");
    await press(page, "Import");
    await texts(page, ".job .badge").toEqual(["imported", "failed", "imported"]);
    expect(await user.api("memory_stats", {})).toMatchObject({ conversations: 1 });
    expect(await user.api("query", { find: "person" })).toMatchObject({ total: 1 });
  });

  test("a dropped folder is told to be zipped, and an upload that is stopped leaves the server's disk", async () => {
    const page = await signedIn(newUser(stage.server), "/import", {});
    const browser = await page.context().newCDPSession(page);
    const data = { items: [], files: [stage.temporary.path], dragOperationsMask: 1 };
    for (const type of ["dragEnter", "dragOver", "drop"] as const)
      await browser.send("Input.dispatchDragEvent", { type, x: 600, y: 300, data });
    await see(page, "Zip a folder first");

    const slowly = { offline: false, latency: 0, downloadThroughput: -1, uploadThroughput: 100_000 };
    await browser.send("Network.enable");
    await browser.send("Network.emulateNetworkConditions", slowly);
    await page.evaluate(() => {
      const picker = document.querySelector<HTMLInputElement>("input[type=file]");
      const chosen = new DataTransfer();
      chosen.items.add(new File([new Uint8Array(20_000_000)], "large.json"));
      picker.files = chosen.files;
      picker.dispatchEvent(new Event("change"));
    });
    await uploadsOnDisk().toEqual([0o700]);
    await press(page, "Stop");
    await texts(page, ".job .badge").toEqual(["failed", "stopped"]);
    await uploadsOnDisk().toEqual([]);
  });

  test("on a phone, the calendar opens at history that is most of a year old", async () => {
    const user = newUser(stage.server);
    const timestamp = new Date(Date.now() - 330 * 86_400_000).toISOString();
    await user.api("memory_import", { items: [{ kind: "note", text: "Paint the hull", timestamp }] });
    const page = await signedIn(user, "/import");
    await page.setViewportSize(PHONE);
    await visit(page, "/memory");
    await expect
      .poll(async () => (await page.locator(".days a").boundingBox())?.x)
      .toSatisfy((x: number) => x > 0 && x < 360);
  });
}
