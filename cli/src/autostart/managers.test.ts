import { parseEnv } from "node:util";
import { expect, test } from "vitest";
import { launchd } from "./launchd.ts";
import type { AutostartJob } from "./manager.ts";
import { systemd } from "./systemd.ts";
import { taskScheduler } from "./task-scheduler.ts";

const path = '/a b/100%/$HOME/"<&>"\nUser=root';
const job: AutostartJob = {
  name: "server",
  description: "Shoal",
  command: ["/bin/node", path],
  env: { DATA: path },
};

test("a path stays one word in a systemd unit", () => {
  expect(systemd.render(job).split("\n")).toEqual(
    expect.arrayContaining([
      'ExecStart=/bin/node "/a b/100%%/$$HOME/\\"<&>\\"\\nUser=root"',
      'Environment="DATA=/a b/100%%/$HOME/\\"<&>\\"\\nUser=root"',
    ]),
  );
});

test("a path stays text in a launchd agent", () => {
  expect(launchd.render(job)).toContain('<string>/a b/100%/$HOME/"&#60;&#38;&#62;"\nUser=root</string>');
});

test("a path stays text in a scheduled task and in its variables", () => {
  const env = { DATA: "C:\\notes\\#1 %TEMP% $HOME", OTHER: "C:\\Zoë's\\new" };
  const task = { ...job, command: ["C:\\Program Files\\node.exe", "C:\\Zoë's $HOME\\shoal.js"], env };
  expect(parseEnv(taskScheduler.render(task))).toEqual(env);
  const script = Buffer.from(taskScheduler.start(task)[0].at(-1) ?? "", "base64").toString("utf16le");
  expect(script).toContain(
    `-Argument '--headless "C:\\Program Files\\node.exe" "--env-file=${taskScheduler.fileOf("server")}" "C:\\Zoë''s $HOME\\shoal.js"' `,
  );
});
