import { expect, test } from "vitest";
import { newUser, owner, userWithToken } from "../../support/user.ts";
import { confirm, follow, press, see, signedIn, stage, texts } from "../stage.ts";
import { visit } from "../views.ts";

export function system() {
  test("shows servers, manages tokens, follows the audit trail and the logs, and rebuilds", async () => {
    const page = await signedIn(owner(stage.server), "/system");
    await texts(page, ".panel > header .badge").toEqual(["up", "down"]);
    await page.getByText("Tools", { exact: true }).click();
    await see(page, "mock_echo");

    await follow(page, "Tokens");
    await press(page, "New token");
    await page.getByLabel("Name").fill("laptop");
    await confirm(page, "Create");
    const laptop = userWithToken(stage.server, await page.locator(".copy-line code").innerText());

    await follow(page, "Events");
    await see(page, "TokenCreated");
    await laptop.api("record_save", { name: "Slack water" });
    await page.getByText("RecordSaved").click();
    await see(page, '"Slack water"');

    await follow(page, "Projections");
    await see(page, /follows memory/);
    await press(page, "Rebuild");
    await confirm(page, "Rebuild");
    await see(page, "rebuilt");

    await follow(page, "Tokens");
    await follow(page, "laptop");
    await texts(page, "td code").toEqual(["record_save"]);
    await page.goBack();
    await press(page, "Revoke");
    await confirm(page, "Revoke");
    await see(page, "No tokens yet");
    await expect(laptop.api("access_whoami", {})).rejects.toMatchObject({
      problem: { code: "invalid_token" },
    });

    await owner(stage.server).api("access_token_create", { name: "laptop" });
    await follow(page, "laptop");
    await see(page, "No calls");
  });

  test("a token with few scopes is told what it lacks, and is offered nothing that it cannot do", async () => {
    const reader = newUser(stage.server, { space: stage.sample.space, scopes: ["memory:read"] });
    const page = await signedIn(reader, stage.views.conversation);
    await see(page, "How do we fix that?");
    expect(await page.locator(".page-head button").count()).toBe(0);
    await texts(page, ".sidebar nav a").toEqual(["Start", "Memory"]);
    await follow(page, "Start");
    await texts(page, "main h2").toEqual(["Recently saved"]);
    await visit(page, "/system");
    await texts(page, "[role=alert]").toEqual([expect.stringContaining("token that may not")]);
  });
}
