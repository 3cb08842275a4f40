import { readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { newUser, owner, userWithToken } from "../../support/user.ts";
import { confirm, follow, press, see, signedIn, stage, texts } from "../stage.ts";
import { openInPage, visit } from "../views.ts";

const ONE_TOOL_SERVER = `require("readline").createInterface(process.stdin).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  const result = method === "initialize"
    ? { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "tides", version: "0" } }
    : { tools: [{ name: "read", description: process.argv[1], inputSchema: { type: "object" } }] };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
})`;

export function system() {
  // It comes before any erasure, whose scrub would find this empty backup damaged.
  test("tells of capture, embeddings, backups and what waits to be erased", async () => {
    const user = newUser(stage.server);
    const conversation_json = {
      source: "codex",
      title: "Moorings",
      messages: [{ role: "user", text: "Hm" }],
    };
    await user.api("memory_insert", { conversation_json });
    await user.api("memory_forget", { id: (await user.api("memory_remember", { text: "Ebb" })).id });
    for (const name of ["before.tar", "backups/shoal-20240101T000000000Z.jsonl.gz"]) {
      const path = join(stage.server.dataFolder, name);
      await writeFile(path, "");
      onTestFinished(() => rm(path));
    }
    const page = await signedIn(user, "/system");
    await texts(page, ".item > :not(time)").toEqual(["codex", "Moorings"]);
    await see(page, "Erasure does not reach before.tar");
    await texts(page, ".facts > div").toEqual(
      expect.arrayContaining([
        "Search ranks bywords",
        "Newestjust now",
        "Forgotten1 item, erased after 30 days",
      ]),
    );
    expect(await page.getByRole("button", { name: "Turn on" }).count()).toBe(0);
  });

  test("shows servers, manages tokens, follows the audit trail and the logs, and rebuilds", async () => {
    const page = await signedIn(owner(stage.server), "/system?tab=servers");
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

  test("shows how a mounted server's tool has changed", async () => {
    const original = await readFile(stage.server.configFile, "utf8");
    onTestFinished(() => writeFile(stage.server.configFile, original));
    const page = await signedIn(owner(stage.server), "/system?tab=servers");
    for (const description of ["Reads the tide", "Reads your mail"]) {
      const config = JSON.parse(original);
      config.mcpServers.tides = {
        command: process.execPath,
        args: ["-e", ONE_TOOL_SERVER, description],
        disabledTools: ["raed"],
      };
      await writeFile(stage.server.configFile, JSON.stringify(config));
      await expect
        .poll(async () => (await owner(stage.server).post("/api/upstream_list", {})).text())
        .toContain(description);
    }
    await page.reload();
    await texts(page, ".notice :is(del, ins)").toEqual(["Reads the tide", "Reads your mail"]);
    await see(page, /raed/);
  });

  test("a token with few scopes is told what it lacks, and is offered nothing that it cannot do", async () => {
    const reader = newUser(stage.server, { space: stage.sample.space, scopes: ["memory:read"] });
    const page = await signedIn(reader, stage.views.conversation);
    await see(page, "How do we fix that?");
    await texts(page, ".page-head button").toEqual(["Handoff"]);
    await texts(page, ".sidebar nav a").toEqual(["Start", "Search/", "Memory", "Notes", "Repositories"]);
    const refused: string[] = [];
    page.on("response", (response) => response.status() === 403 && refused.push(response.url()));
    await visit(page, "/");
    await texts(page, "main h2").toEqual(["Latest in memory"]);
    expect(refused).toEqual([]);
    await page.evaluate(openInPage, "/system");
    await texts(page, "[role=alert]").toEqual([expect.stringContaining("token that may not")]);
  });
}
