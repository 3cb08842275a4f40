import { expect, inject, onTestFinished, test } from "vitest";
import { newUser, userWithToken } from "../support/user.ts";

const server = inject("server");

test("a token that is limited to tools sees and calls only those, and only over MCP", async () => {
  const admin = newUser(server);
  const tools = ["memory_remember", "models/*"];
  const limited = userWithToken(
    server,
    (await admin.api("access_token_create", { name: "few", tools })).token,
  );
  onTestFinished(limited.close);
  const listed = (await (await limited.mcp()).listTools()).tools.map(({ name }) => name);
  expect(listed).toEqual(["memory_remember", "mental_models", "think", "think_sessions"]);
  expect(await limited.tool("memory_remember", { text: "Kept." })).toMatchObject({ isError: false });
  await expect(limited.tool("memory_list")).rejects.toThrow("Unknown tool");
  await expect(limited.api("memory_list", {})).rejects.toThrow("limited to certain tools");
  expect((await admin.api("access_token_list", {})).tokens).toMatchObject([{ tools }]);
  await expect(admin.api("access_token_create", { name: "boss", tools, scopes: ["admin"] })).rejects.toThrow(
    "cannot be an admin",
  );
});

test("the command line warns of a limit that names no tool", async () => {
  const tools = ["recall", "models/*", "memory"].flatMap((tool) => ["--tool", tool]);
  const { stderr } = await newUser(inject("server")).cli(["token", "create", "few", ...tools]);
  expect(stderr).toMatch(/^No tool or toolset is listed as memory, .* memory\/\*\..*\n$/);
});
