import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { watchPath } from "./watch.ts";

test("catching up handles an edit that the poll has not seen yet, and only once", async () => {
  const folder = mkdtempSync(join(tmpdir(), "shoal-watch-"));
  const path = join(folder, "config.yaml");
  const onChange = vi.fn();
  const watcher = watchPath(path, onChange);
  onTestFinished(() => {
    watcher.stop();
    rmSync(folder, { recursive: true });
  });

  await watcher.catchUp();
  expect(onChange).not.toHaveBeenCalled();
  writeFileSync(path, "mcpServers: {}");
  await Promise.race([watcher.catchUp(), watcher.catchUp()]);
  expect(onChange).toHaveBeenCalledOnce();
  await watcher.catchUp();
  expect(onChange).toHaveBeenCalledOnce();
});
