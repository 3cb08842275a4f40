import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { UPLOAD_PATH } from "@shoal/contracts/upload";
import { strToU8, zipSync } from "fflate";
import { expect, inject, onTestFinished, test } from "vitest";
import { scratchFolder } from "../support/scratch.ts";
import { newPerson, newUser, type User } from "../support/user.ts";

const server = inject("server");

/** The reply's last event, or its refusal. */
async function upload(user: User, query: string, body: BodyInit) {
  const text = await (await user.http(`${UPLOAD_PATH}?${query}`, { method: "POST", body })).text();
  return JSON.parse(text.trim().split("\n").at(-1).replace("data: ", ""));
}

test("an upload is imported as its sender's, once, and tells nothing of the server's disk", async () => {
  const checkout = scratchFolder();
  onTestFinished(checkout.remove);
  mkdirSync(join(checkout.path, ".git"));
  writeFileSync(
    join(checkout.path, ".git", "config"),
    '[remote "origin"]\n  url = git@example.org:own/app.git\n',
  );
  const message = { role: "user", content: "Why does the winch stall?" };
  const line = { type: "user", uuid: "1", parentUuid: null, sessionId: "s1", cwd: checkout.path, message };
  const zip = zipSync({ "s1.jsonl": strToU8(`${JSON.stringify(line)}\n{cut\n`) });
  const user = newUser(server);
  const ana = newPerson(server, user, "ana");

  expect(await upload(ana, "name=../../work.zip", zip)).toMatchObject({
    added: 1,
    warnings: ["-..-work.zip/s1.jsonl, line 2: It is not valid JSON."],
  });
  expect(await upload(ana, "name=work.zip", zip)).toMatchObject({ added: 0, unchanged: 1 });
  expect((await ana.api("memory_list", {})).results).toMatchObject([{ author: "ana", repo: checkout.path }]);
  expect((await user.api("memory_list", {})).results).toEqual([]);
});

test("an upload needs the scope of what it holds, and options that an import obeys", async () => {
  const table = "name\nAda\n";
  const withScope = (scope: string) =>
    upload(newUser(server, { scopes: [scope] }), "name=a.csv&type=crew", table);
  expect(await withScope("memory:read")).toMatchObject({ error: { code: "insufficient_scope" } });
  expect(await withScope("memory:write")).toMatchObject({
    added: 0,
    problem: { code: "insufficient_scope" },
  });
  expect((await upload(newUser(server), "name=a.csv&watch=true", table)).error.message).toMatch(/^watch: /);
});
