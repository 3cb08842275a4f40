import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const RELEASES = fileURLToPath(new URL("../fixtures/releases", import.meta.url));
export const DATA_FOLDER = ".local/share/shoal";
export const CLIENTS = ["claude-code", "codex", "gemini", "cursor", "vscode", "opencode", "claude-desktop"];

/** What each release left behind, as `test/fixtures/releases/make.ts` recorded it. */
export const releases = () =>
  readdirSync(RELEASES)
    .filter((name) => /^\d/.test(name))
    .map((version) => ({ version, read: (name: string) => readFileSync(join(RELEASES, version, name)) }));
