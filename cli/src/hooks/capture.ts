import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { waitForLockFile } from "@shoal/config/file-lock";
import { clientOf } from "../client/connect.ts";
import { hookFolder, useConnection } from "../connect/connection.ts";
import { serverOf } from "../connect/credentials.ts";
import type { ClientName } from "../connect/names.ts";
import { importTranscript } from "../import/transcript.ts";
import { errorFile, type QueuedCapture, queuedFiles } from "./queue.ts";

/** Copilot CLI writes the end of a turn only after its hook has returned. */
const SETTLE_MS = 500;
const MAX_FAULTS_SHOWN = 3;
const TIMEOUT_MS = 5 * 60_000;

/** Imports the transcripts of a client's queued turns. Nobody sees its output, so `shoal status` tells of a failure. */
export async function captureQueued(connectionFile: string): Promise<void> {
  const connection = useConnection(connectionFile);
  const unlock = await waitForLockFile(join(hookFolder(connectionFile), "capture.lock"), TIMEOUT_MS);
  if (!unlock) return;
  try {
    const files = queuedFiles(connectionFile);
    if (files.length === 0 || !connection.capture) return;
    await setTimeout(SETTLE_MS);
    const call = clientOf(await serverOf(connection));
    const faults: string[] = [];
    for (const [turn, itsFiles] of byContent(files)) {
      // An empty file is one that a crash cut short.
      const source = sourceOf(connection.client, JSON.parse(turn || "{}"));
      const report = source && (await importTranscript(call, source, { config: process.env.SHOAL_CONFIG }));
      // A transcript that cannot be read keeps one place in the queue, and holds up no other.
      if (report?.failed) faults.push(...report.warnings);
      for (const file of itsFiles.slice(report?.failed ? 1 : 0)) rmSync(file, { force: true });
    }
    if (faults.length > 0) throw new Error(faults.slice(0, MAX_FAULTS_SHOWN).join(" "));
    rmSync(errorFile(connectionFile), { force: true });
  } catch (error) {
    writeFileSync(errorFile(connectionFile), (error as Error).message);
    throw error;
  } finally {
    unlock();
  }
}

/** The turns of one session name the same transcript, which is imported once for all of them. */
function byContent(files: string[]): Map<string, string[]> {
  const groups = new Map<string, string[]>();
  for (const file of files) {
    const content = readFileSync(file, "utf8");
    const group = groups.get(content) ?? [];
    group.push(file);
    groups.set(content, group);
  }
  return groups;
}

/** A session that ended before its first prompt has no transcript. */
function sourceOf(
  client: ClientName,
  { transcript, session }: QueuedCapture,
): Parameters<typeof importTranscript>[1] | undefined {
  if (client === "opencode") return session ? { openCodeSession: session } : undefined;
  return transcript && existsSync(transcript) ? { path: transcript } : undefined;
}
