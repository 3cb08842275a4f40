import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { SHOAL_BIN } from "../../infra/local/cluster.ts";
import { isolatedEnv, scratchFolder } from "../support/scratch.ts";

test("the demo ignores the user's settings, gives its tour and a link, and leaves nothing behind", async () => {
  const home = scratchFolder();
  const env = isolatedEnv(home.path, {
    TMPDIR: home.path,
    SHOAL_URL: "not a URL",
    SHOAL_CONFIG: "missing.yaml",
  });
  const demo = spawn(process.execPath, [SHOAL_BIN, "demo"], { env, stdio: ["ignore", "pipe", "ignore"] });
  onTestFinished(() => {
    demo.kill("SIGKILL");
    home.remove();
  });
  let output = "";
  demo.stdout.on("data", (text) => {
    output += text;
  });
  await expect.poll(() => output, { timeout: 100_000 }).toContain("Ctrl-C");
  expect(output).toMatch(
    /lose readings.*FAIL dropped_link.*Clock drift.*4be81c0.*Dry Dock +41.*\(revises 2\).*blocked.*Roll firmware/s,
  );
  const [, url, code] = /(http:\S+)\/#sign-in=(\S+)/.exec(output) ?? [];
  const signIn = {
    method: "POST",
    body: JSON.stringify({ code }),
    headers: { "content-type": "application/json" },
  };
  expect((await fetch(`${url}/api/console_sign_in`, signIn)).status).toBe(200);

  demo.kill("SIGINT");
  expect(await once(demo, "exit")).toEqual([0, null]);
  expect(readdirSync(home.path)).toEqual([]);
}, 120_000);
