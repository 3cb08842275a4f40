import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { UPLOAD_PATH } from "@shoal/contracts/upload";
import { strToU8, zipSync } from "fflate";
import { expect, inject, onTestFinished, test } from "vitest";
import { scratchFolder } from "../support/scratch.ts";
import { beginUpload } from "../support/upload.ts";
import { newPerson, newUser, type User, userWithToken } from "../support/user.ts";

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

test("a transcript's ~ is not the server's home folder", async () => {
  const edit = {
    type: "tool_use",
    id: "t1",
    name: "Write",
    input: { file_path: "~/plan.md", content: "Moor" },
  };
  const lines = [
    { role: "user", content: "Write the plan down" },
    { role: "assistant", content: [edit] },
    { role: "user", content: [{ type: "tool_result", tool_use_id: "t1", content: "Written" }] },
  ].map((message, n) =>
    JSON.stringify({
      type: message.role,
      uuid: `${n}`,
      parentUuid: n ? `${n - 1}` : null,
      sessionId: "s1",
      cwd: "/work",
      message,
    }),
  );
  const user = newUser(server);
  await upload(user, "name=s1.jsonl", lines.join("\n"));
  expect((await user.api("memory_list", { file: "/~/plan.md" })).results).toHaveLength(1);
});

test("a person has one upload at a time, which ends when its token is revoked", async () => {
  const admin = newUser(server);
  const { token } = await admin.api("access_token_create", { name: "desk" });
  const both = [1, 2].map(() => beginUpload(userWithToken(server, token)));
  expect(await Promise.race(both)).toBe("refused");
  expect(await upload(admin, "name=a.csv&type=crew", "")).toMatchObject({ error: { code: "busy" } });
  await admin.api("access_token_revoke", { name: "desk" });
  expect((await Promise.all(both)).sort()).toEqual(["cut off", "refused"]);
  expect(await upload(admin, "name=a.csv&type=crew", "name\nAda\n")).toMatchObject({ added: 1 });
});
