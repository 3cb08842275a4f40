import { expect, test } from "vitest";
import { newUser } from "../../support/user.ts";
import { confirm, follow, PHONE, press, see, signedIn, stage, texts } from "../stage.ts";

const conversation = (title: string, lines: string[]) => ({
  conversation_json: { title, messages: lines.map((text) => ({ role: "user", text })) },
});

export function memory() {
  test("an empty Shoal shows the first steps; what is saved appears, and can be forgotten, restored and erased", async () => {
    const user = newUser(stage.server);
    const page = await signedIn(user);
    await see(page, "shoal setup");
    await see(page, "shoal import --local");
    await texts(page, ".health .up").toHaveLength(5);

    const { id } = await user.api("memory_insert", conversation("Moorings", ["The east buoy drags."]));
    await texts(page, ".tile:first-child strong").toEqual(["1"]);
    await follow(page, /Moorings/);
    await press(page, "Forget");
    await confirm(page, "Forget");
    await see(page, "Memory is empty");

    await follow(page, "Forgotten");
    await press(page, "Restore");
    await see(page, "Nothing is forgotten");
    await follow(page, "Remembered");
    await follow(page, /Moorings/);
    await press(page, "Erase");
    await confirm(page, "Erase");
    await see(page, "Memory is empty");
    await expect(user.api("memory_restore", { id })).rejects.toMatchObject({
      problem: { kind: "not_found" },
    });
  });

  test("a double click restores one row, and does not answer the question that it raises", async () => {
    const user = newUser(stage.server);
    for (const text of ["Grease the winch", "Paint the hull"])
      await user.api("memory_forget", { id: (await user.api("memory_remember", { text })).id });
    const page = await signedIn(user, "/memory?tab=forgotten");
    await page.setViewportSize(PHONE);
    await page.getByRole("button", { name: "Restore" }).first().dblclick({ delay: 90 });
    await texts(page, ".item .excerpt").toEqual(["Grease the winch"]);
    await page.getByRole("button", { name: "Erase" }).dblclick({ delay: 90 });
    await texts(page, "dialog h2").toEqual(["Erase “Grease the winch” for good?"]);
    expect(await user.api("memory_stats", {})).toMatchObject({ notes: 1, forgotten: 1 });
  });

  test("lists and finds every project by local days, and shows code as it was typed", async () => {
    const user = newUser(stage.server);
    const code =
      "Edit __init__.py, src/**/*.ts and C:\\me\\.env\nif a &lt; b:\n    pass\n\n[1]: https://example.test\n";
    const text = `${code}**now**`;
    const { conversation_json } = conversation("Globs", [text]);
    await user.api("memory_insert", {
      project_id: "harbour",
      conversation_json: { ...conversation_json, timestamp: "2024-03-06T03:00:00Z" },
    });
    const page = await signedIn(user, "/memory", { timezoneId: "America/Los_Angeles" });
    await follow(page, "2024-03-05: 1 item");
    await see(page, "Clear filters");
    await page.getByRole("searchbox").fill("edit");
    await texts(page, ".item mark").toEqual(["Edit"]);
    await follow(page, /Globs/);
    await texts(page, ".prose p").toEqual(`${code}now`.split("\n\n"));
    await press(page, "As typed");
    await texts(page, ".message pre").toEqual([text]);
  });

  test("a search that finds a step opens it under its message, and a file's history names the commit that followed", async () => {
    const user = newUser(stage.server);
    const step = {
      kind: "command",
      key: "1",
      after: 1,
      text: "npm test",
      outcome: "failed",
      output: "winch jammed",
    };
    const { conversation_json } = conversation("Moorings", ["Run the tests", "Thanks"]);
    const edit = { kind: "edit", key: "2", after: 1, text: "winch.ts", files: ["winch.ts"] };
    const commit = { kind: "commit", key: "3", after: 1, text: "Free it", ref: "5ca1ab1e" };
    await user.api("memory_import", { items: [{ ...conversation_json, steps: [step, edit, commit] }] });
    const page = await signedIn(user, "/memory?q=jammed");
    await follow(page, /jammed/);
    await texts(page, ".message:first-child + .steps .step[aria-current] mark").toEqual(["jammed"]);
    await follow(page, "winch.ts");
    await see(page, "then committed 5ca1ab1");
  });

  test("searches as one types, filters, and opens Markdown at the hit", async () => {
    const page = await signedIn(stage.sample, "/memory");
    await page.locator(".days a").first().click();
    await texts(page, ".item > strong").toEqual(["Where to keep the readings"]);
    await follow(page, "Clear filters");

    await page.getByRole("searchbox").pressSequentially("acknowl");
    await texts(page, ".item:first-child mark").toEqual(["acknowledged"]);
    await page.getByLabel("Source").selectOption("codex");
    await see(page, "No matches");
    await page.goBack();
    await follow(page, /acknowledged/);
    await texts(page, ".message[aria-current] :is(mark, .prose strong)").toEqual(["acknowledged", "twice"]);
    await texts(page, ".message th").toEqual(["Interval", "Readings a day", "Buffer lasts"]);
  });

  test("opens a conversation of 10,000 messages at the hit, with few of them on the page", async () => {
    const user = newUser(stage.server);
    const lines = Array.from({ length: 10_000 }, (_, place) =>
      place === 8765 ? "A narwhal!" : `Line ${place}`,
    );
    await user.api("memory_insert", conversation("Watch log", lines));
    const page = await signedIn(user, "/memory?q=narwhal");
    await follow(page, /A narwhal/);
    const hit = page.locator(".message[aria-current] mark");
    await expect.poll(async () => (await hit.boundingBox())?.y).toSatisfy((y: number) => y > 0 && y < 720);
    expect(await page.locator(".message").count()).toBe(50);
    await follow(page, "Last");
    await see(page, "Line 9999");
  });

  test("holds few of a conversation's very long messages, each whole, and the hit among them", async () => {
    const user = newUser(stage.server);
    const lines = Array.from({ length: 9 }, (_, place) => `Part${place} ${"kelp ".repeat(60_000)}`);
    const { id } = await user.api("memory_insert", conversation("Dump", lines));
    const page = await signedIn(user, `/memory?id=${id}&at=5`);
    await see(page, "Messages 6–7 of 9");
    await see(page, "Show all 300,006 characters");
    await follow(page, "Earlier");
    await see(page, "Messages 4–5 of 9");
  });

  test("a search of memory leads on to imported notes", async () => {
    const user = newUser(stage.server);
    await user.api("record_save", { name: "Garden", description: "Prune the roses in March." });
    const page = await signedIn(user, "/memory?q=roses");
    await follow(page, "Also in records");
    await follow(page, /Prune the roses/);
    await texts(page, "h1").toEqual(["Garden"]);
  });

  test("shows a message whose emphasis nests thousands deep", async () => {
    const user = newUser(stage.server);
    const stars = "*".repeat(20_000);
    const { id } = await user.api("memory_insert", conversation("Stars", [`${stars}Polaris${stars}`]));
    const page = await signedIn(user, `/memory?id=${id}&at=0`);
    await texts(page, ".prose").toEqual(["Polaris"]);
  });

  test("stored text runs nothing and fetches nothing", async () => {
    const user = newUser(stage.server);
    const elsewhere = stage.model.endpoint;
    const markup = `<script>window.ran = 1</script><img src="${elsewhere}/a" onerror="window.ran = 1">`;
    const links =
      "[one](javascript:window.ran=1) [two](JaVa&#83;cript:window.ran=1) [three](/system) <data:text/html,x>";
    await user.api("memory_insert", conversation(markup, [markup, links, `![a chart](${elsewhere}/b.png)`]));
    const page = await signedIn(user, "/system?tab=tokens");
    const origins = new Set<string>();
    page.on("request", (request) => origins.add(new URL(request.url()).origin));
    await follow(page, "Memory");
    await page.locator(".item").click();

    await texts(page, ".prose a").toContain("[image: a chart]");
    await texts(page, "h1").toEqual([markup]);
    expect(await page.locator(".prose").first().textContent()).toBe(markup);
    const targets = await page
      .locator(".prose a")
      .evaluateAll((all) => all.map((link) => link.getAttribute("href")));
    expect(targets.filter((target) => !target?.startsWith(elsewhere))).toEqual([]);
    expect(await page.locator("main :is(script, img)").count()).toBe(0);
    expect(await page.evaluate("window.ran")).toBeUndefined();
    expect([...origins]).toEqual([stage.server.url]);
  });
}
