import {
  accessSync,
  closeSync,
  constants,
  copyFileSync,
  mkdirSync,
  openSync,
  realpathSync,
  statSync,
} from "node:fs";
import { dirname } from "node:path";
import { waitForLockFile } from "@shoal/config/file-lock";
import { replaceFile } from "@shoal/config/replace-file";
import { readText } from "@shoal/config/text";
import { failure } from "@shoal/contracts/problem";
import { badUsage } from "../usage.ts";
import { type ChatHistory, linesIn, objectIn, parseHistory } from "./format.ts";

/** A lock is held only during a save. */
const LOCK_TIMEOUT_MS = 30_000;

export function readHistory(path: string): ChatHistory {
  checkIsFile(path);
  const history = parseHistory(readText(path));
  if (history.lines.length > 0 && !history.lines.some((line) => line.startsWith('{"') || objectIn(line)))
    throw badUsage(`${path} is not a chat history, which has one JSON message on each line.`);
  return history;
}

/** Changes a file under a lock, and all at once: a crash leaves the old lines or the new ones. */
export async function updateFile(path: string, change: (lines: string[]) => string[]): Promise<void> {
  checkIsFile(path);
  mkdirSync(dirname(path), { recursive: true });
  closeSync(openSync(path, "a", 0o600));
  // The file is replaced by a new one, which needs its folder. Without this, the error would name the lock.
  accessSync(dirname(realpathSync(path)), constants.W_OK);
  const release = await waitForLockFile(`${realpathSync(path)}.saving`, LOCK_TIMEOUT_MS);
  if (!release)
    throw failure("busy", "history_locked", `Cannot save ${path}: another chat has locked it. Try again.`);
  try {
    const text = change(linesIn(readText(path))).join("\n");
    replaceFile(realpathSync(path), `${text}\n`, statSync(path).mode);
  } finally {
    release();
  }
}

/** Copies aside a file from before this command, which is about to be replaced. Newer lines are another chat's. */
export function backUpIfOld(path: string): string | undefined {
  if (statSync(path).mtimeMs >= performance.timeOrigin) return undefined;
  copyFileSync(path, `${path}.bak`);
  return `${path}.bak`;
}

function checkIsFile(path: string): void {
  if (statSync(path, { throwIfNoEntry: false })?.isFile() === false)
    throw badUsage(`${path} cannot hold a history: it is not a regular file.`);
}
