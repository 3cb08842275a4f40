import { expect, test } from "vitest";
import { newPerson, newUser } from "../../support/user.ts";
import { confirm, follow, press, see, signedIn, stage, texts } from "../stage.ts";
import { visit } from "../views.ts";

export function swarm() {
  test("creates a mysis, talks to it live, broadcasts, stops and deletes it", async () => {
    stage.model.script = ({ prompt }) =>
      prompt.includes("soundings") ? "It is **nine** fathoms." : "Understood.";
    const user = newUser(stage.server);
    const page = await signedIn(user, "/swarm");
    await see(page, "The swarm is empty");
    await press(page, "New mysis");
    await page.getByLabel("Name").fill("scout");
    await page.getByLabel("Budget in turns").fill("7");
    await confirm(page, "Create");

    await page.getByLabel("Message to scout").fill("Take soundings.");
    await page.keyboard.press("Enter");
    await texts(page, ".transcript .prose strong").toEqual(["nine"]);
    await see(page, "1 / 7");

    await follow(page, "Everyone");
    await page.getByLabel("Message to every member").fill("Return to port.");
    await press(page, "Broadcast");
    await see(page, "Understood.");
    await follow(page, /^scout/);
    await press(page, "Stop");
    await texts(page, ".item > .badge").toEqual(["stopped"]);

    await press(page, "Delete");
    await confirm(page, "Delete");
    await see(page, "A former member");
    await texts(page, ".transcript .prose strong").toEqual(["nine"]);
    expect(await page.locator(".composer").count()).toBe(0);
  });

  test("stops a mysis that has failed or is parked, and shows what an outside member replies", async () => {
    stage.model.script = ({ prompt }) => (prompt.includes("Sink") ? { status: 400 } : "Aye.");
    const user = newUser(stage.server);
    const page = await signedIn(user, "/swarm");
    for (const [name, state, messages] of [
      ["wreck", "errored", ["Sink"]],
      ["thrifty", "parked", ["One", "Two"]],
    ] as const) {
      await user.api("swarm_create", { name, budget: { turns: 1 } });
      await follow(page, new RegExp(`^${name}`));
      for (const [sent, message] of messages.entries()) {
        await texts(page, ".is-reply").toHaveLength(sent);
        await user.api("swarm_send", { mysis: name, message }).catch(() => {});
      }
      await texts(page, "[aria-current] > .badge").toEqual([state]);
      await press(page, "Stop");
      await texts(page, "[aria-current] > .badge").toEqual(["stopped"]);
    }

    const { member_key } = await user.api("swarm_join", { name: "pilot" });
    await follow(page, /^pilot/);
    const box = page.getByLabel("Message to pilot");
    await page.route("**/swarm_send", (route) => box.pressSequentially("And?").then(() => route.continue()));
    await box.fill("Depth?");
    await box.press("Enter");
    await expect.poll(() => box.inputValue()).toBe("And?");
    await user.api("swarm_send", { member_key, mysis: "commander", message: "Nine." });
    await texts(page, ".is-message .prose").toEqual(["Depth?", "Nine."]);
  });

  test("a task is posted once, opens with all that bears on it, and is edited without undoing another's change", async () => {
    const user = newUser(stage.server);
    const [voyage, soundings] = await Promise.all(
      ["Voyage", "Take soundings"].map((title) => user.api("swarm_post_task", { title })),
    );
    const page = await signedIn(user, "/swarm?tab=tasks");
    await press(page, "New task");
    const field = (label: string) => page.getByRole("dialog").getByLabel(new RegExp(`^${label}`));
    for (const [label, value] of Object.entries({
      Title: "Chart the channel",
      Priority: "5000",
      Repository: "example.test/charts",
      Assignee: "pilot",
      Labels: "survey, wet",
      "Waits for": soundings.id.slice(0, 8),
      Parent: voyage.id,
    }))
      await field(label).fill(value);
    await press(page, "Post");
    await texts(page, "[role=alert]").toEqual(["Priority: must be at most 1000."]);
    await page.keyboard.press("Backspace");
    await texts(page, "[role=alert]").toEqual([]);
    await page.route("**/swarm_post_task", (route) => route.fetch().then(() => route.abort()), { times: 1 });
    await field("Title").press("Enter");
    await see(page, "Cannot reach Shoal");
    await field("Title").press("Enter");
    await page.getByRole("dialog").waitFor({ state: "detached" });
    await texts(page, ".task > strong").toHaveLength(3);

    await follow(page, /^Chart the channel/);
    await texts(page, ".task-page a.item").toEqual(["Voyageopen", "Take soundingsopen"]);
    const task_id = await page.locator(".facts code").innerText();
    await press(page, "Edit");
    await user.api("swarm_edit_task", { task_id, title: "Chart the sound", labels: ["cold"] });
    for (const label of ["Assignee", "Waits for"]) await field(label).fill("");
    await field("Labels").fill("survey, dry");
    await confirm(page, "Save");
    const edited = await user.api("swarm_task", { task_id });
    expect(edited).toMatchObject({ title: "Chart the sound", priority: 500, repo: "example.test/charts" });
    expect([edited.labels, edited.assignee, edited.depends_on]).toEqual([
      ["survey", "cold", "dry"],
      undefined,
      undefined,
    ]);

    const { member_key } = await user.api("swarm_join", { name: "pilot" });
    await user.api("swarm_claim_task", { member_key, task_id });
    await user.api("swarm_reserve", { member_key, repo: "example.test/charts", paths: ["maps/**"] });
    await see(page, "maps/**");
    for (let day = 1; day <= 24; day++)
      await user.api("swarm_comment_task", { task_id, notes: `Day ${day}` });
    await page.getByLabel("Add a comment").fill("Mind the shoal");
    await press(page, "Comment");
    await texts(page, ".entry .prose").toHaveLength(25);
    await follow(page, "Voyage");
    await texts(page, ".task-page a.item").toEqual(["Chart the soundclaimed"]);
  });

  test("a task offers what its reader may do with it, and its fields can be emptied", async () => {
    const user = newUser(stage.server);
    const ana = newPerson(stage.server, user, "ana");
    const ben = newPerson(stage.server, user, "ben");
    const repo = "example.test/charts";
    const theirs = await ben.api("swarm_post_task", { title: "Dredge" });
    await ben.api("swarm_claim_task", { task_id: theirs.id });
    const { id: task_id } = await ana.api("swarm_post_task", { title: "Sound", notes: "With a lead", repo });
    const page = await signedIn(ana, `/swarm?tab=tasks&task=${theirs.id}`);
    const offered = () => texts(page, ".page-head button");
    await see(page, "Dredge");
    await offered().toEqual([]);

    await visit(page, `/swarm?tab=tasks&task=${task_id}`);
    await offered().toEqual(["Edit", "Give up"]);
    await press(page, "Edit");
    for (const label of ["Description", "Repository"])
      await page.getByRole("dialog").getByLabel(label).fill("");
    await confirm(page, "Save");
    const emptied = await ana.api("swarm_task", { task_id });
    expect([emptied.repo, emptied.notes]).toEqual([undefined, []]);
    const [recalled] = (await ana.api("recall", { query: "sound" })).results;
    expect([recalled.id, recalled.repo]).toEqual([task_id, undefined]);

    await ana.api("swarm_claim_task", { task_id });
    await offered().toEqual(["Edit", "Release", "Complete", "Give up"]);
    await page.getByRole("button", { name: "Complete" }).press("Enter");
    await confirm(page, "Complete");
    await offered().toEqual(["Edit", "Reopen"]);
  });

  test("the inbox counts gates, held calls and mail, shows a call whole, and keeps a read mark", async () => {
    const text = `${"Fair winds. ".repeat(100)}\u202Eslack`;
    stage.model.script = ({ last }) =>
      last.role === "tool" ? "Noted." : { calls: [{ name: "memory_remember", args: { text } }] };
    const user = newUser(stage.server);
    const page = await signedIn(user, "/inbox");
    await see(page, "Nothing to decide");
    const gate = await user.api("swarm_post_task", { title: "Sail", notes: "At dawn", gate: true });
    await texts(page, "nav .count").toEqual(["1 waiting"]);
    // A key that is held down opens the question, and does not answer it.
    await page.getByRole("button", { name: "Approve" }).focus();
    await page.keyboard.down("Enter");
    await see(page, "Reason");
    await texts(page, "dialog .prose").toEqual(["At dawn"]);
    await page.keyboard.down("Enter");
    await page.keyboard.up("Enter");
    await press(page, "Cancel");
    await page.getByRole("button", { name: "Refuse" }).press("Enter");
    await texts(page, "dialog .prose").toEqual(["At dawn"]);
    await page.getByLabel("Reason").press("Enter");
    await see(page, "Nothing to decide");
    expect(await user.api("swarm_task", { task_id: gate.id })).toMatchObject({ status: "refused" });

    await user.api("swarm_create", { name: "scribe", held_tools: ["memory_remember"] });
    await user.api("swarm_send", { mysis: "scribe", message: "Log the weather." });
    await press(page, "Approve");
    await texts(page, "dialog pre").toEqual([text.replace("\u202E", "\\u{202e}")]);
    expect(await user.api("memory_stats", {})).toMatchObject({ notes: 0 });
    await page.getByLabel("Reason").press("Enter");
    await see(page, "Noted.");
    expect(await user.api("memory_stats", {})).toMatchObject({ notes: 1 });

    const client = newUser(stage.server, {
      space: user.space,
      name: "editor",
      scopes: ["swarm:read", "swarm:write"],
    });
    await client.api("swarm_send", { mysis: "commander", message: "May I merge?" });
    await page.getByRole("listitem").filter({ hasText: "May I merge?" }).getByText("Reply").click();
    await page.getByLabel("Message").fill("Yes.");
    await page.getByRole("button", { name: "Send" }).press("Enter");
    await expect.poll(() => client.api("swarm_inbox", {})).toMatchObject({ messages: [{ text: "Yes." }] });

    const { unread } = await user.api("swarm_inbox", {});
    await texts(page, "nav .count").toEqual([`${unread} waiting`]);
    await press(page, "Mark as read");
    await texts(page, "nav .count").toEqual([]);
    await page.reload();
    await see(page, "No unread mail");
  });

  test("a person's inbox holds their own agents' calls, and no gate or transcript that is another's", async () => {
    stage.model.script = () => ({ calls: [{ name: "memory_remember", args: { text: "Ebb" } }] });
    const admin = newUser(stage.server);
    const ana = newPerson(stage.server, admin, "ana");
    const gate = await admin.api("swarm_post_task", { title: "Sail", gate: true });
    await admin.api("swarm_create", { name: "his" });
    await ana.api("swarm_create", { name: "hers", held_tools: ["memory_remember"] });
    await ana.api("swarm_send", { mysis: "hers", message: "Go" });
    const page = await signedIn(ana, "/inbox");
    await texts(page, ".gate strong").toEqual(["hers asks to call memory_remember"]);
    await follow(page, /^hers asks/);
    await texts(page, ".page-head button").toEqual(["Approve", "Refuse"]);
    await visit(page, `/swarm?tab=tasks&task=${gate.id}`);
    await texts(page, "h1, .page-head button").toEqual(["Sail"]);
    await follow(page, "Swarm");
    await follow(page, /^his/);
    await see(page, "Only they read its transcript");
  });
}
