import { expect, onTestFinished, test } from "vitest";
import { oauthClient, statusOnMcp } from "../../support/oauth.ts";
import { newUser, owner, userWithToken } from "../../support/user.ts";
import { confirm, follow, newPage, PHONE, press, see, signedIn, stage, texts } from "../stage.ts";

export function people() {
  test("an invited person signs in, makes a token and revokes a client of their own, and is removed", async () => {
    const admin = newUser(stage.server);
    await admin.api("access_token_create", { name: "not hers" });
    const page = await signedIn(admin, "/people");
    await press(page, "Invite");
    await page.getByLabel("Name").fill("Ana");
    await confirm(page, "Make a link");
    const link = await page.locator(".copy-line code").innerText();
    await texts(page, ".item .badge").toEqual(["invited"]);

    const hers = await newPage();
    await hers.setViewportSize(PHONE);
    await hers.goto(link);
    await see(hers, `shoal login '${link}'`);
    await press(hers, "Continue in this browser");
    await press(hers, "More");
    expect(await hers.locator(".sidebar nav").innerText()).not.toMatch(/System/);
    await follow(hers, "People");
    await texts(hers, ".item strong").toEqual(["browser"]);

    await press(hers, "New token");
    expect(
      await hers
        .getByRole("dialog")
        .getByLabel(/admin|upstream|Person/)
        .count(),
    ).toBe(0);
    await hers.getByLabel("Name").fill("editor");
    await hers.getByLabel("Only these tools").fill("recall, memory_remember");
    await confirm(hers, "Create");
    expect((await admin.api("access_token_list", {})).tokens).toContainEqual(
      expect.objectContaining({ name: "editor", person: "ana", tools: ["recall", "memory_remember"] }),
    );

    await press(hers, "Sign in on another machine");
    const code = (await hers.getByText(/#invitation=/).innerText()).split("=")[1];
    const { token } = await (await admin.post("/api/invitation_accept", { code })).json();
    await owner(stage.server).api("access_oauth_switch", { enabled: true });
    onTestFinished(
      async () => void (await owner(stage.server).api("access_oauth_switch", { enabled: false })),
    );
    const { access_token } = await (await oauthClient(admin.url)).signIn(userWithToken(admin, token));
    // Only an admin hears of changes to access at once. Her page would read again within 15 seconds.
    await hers.reload();
    const revoke = hers.getByRole("listitem").filter({ hasText: "at chat.example" }).getByRole("button");
    const { x, width } = (await revoke.boundingBox()) as DOMRect;
    expect(x + width).toBeLessThan(360);
    await revoke.click();
    await confirm(hers, "Revoke");
    await expect.poll(() => statusOnMcp(admin.url, access_token)).toBe(401);

    await follow(page, "3 tokens");
    await texts(page, ".item strong").toEqual(["browser", "editor", "sign-in"]);
    await press(page, "New token");
    await page.getByLabel("Name").fill("tablet");
    await confirm(page, "Create");
    await texts(page, ".item strong").toContain("tablet");
    await follow(page, "People");
    await press(page, "Remove");
    await confirm(page, "Remove");
    await see(hers, "This session has ended.");
    await hers.goto(link);
    await press(hers, "Continue in this browser");
    await see(hers, "used already");
  });
}
