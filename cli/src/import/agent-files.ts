// Follows the files in which coding agents keep what they should know, as notes in memory.
import { hash } from "node:crypto";
import { existsSync, lstatSync } from "node:fs";
import { hostname } from "node:os";
import { basename, dirname, join } from "node:path";
import type { Client } from "@shoal/contracts/client";
import { Masker } from "@shoal/contracts/mask";
import { MAX_NOTE_ROWS } from "@shoal/contracts/memory/limits";
import type { NoteRow } from "@shoal/contracts/memory/note-operations";
import type { NoteFile } from "@shoal/contracts/memory/notes";
import { ShoalError } from "@shoal/contracts/problem";
import { isoTime } from "@shoal/contracts/time";
import type { SourceConversation } from "@shoal/importers/conversations/format";
import { foldersNamed } from "@shoal/importers/conversations/lost-folder";
import type { InputFile } from "@shoal/importers/files/input-file";
import type { Listing } from "@shoal/importers/files/walk";
import {
  type AgentFile,
  agentFileAt,
  noteTextsIn,
  workingFolderOf,
} from "@shoal/importers/notes/agent-files";
import { type IntakeSettings, refusalOf } from "./conversations/intake.ts";
import { checkoutCluesOf, repoFieldsOf } from "./conversations/item.ts";

const CLIENT_FOLDER = /[/\\]\.(cursor|claude)([/\\]rules([/\\].*)?)?$/;

/** In a folder of other Markdown, a file of instructions is one more record. It becomes a note if it was asked for. */
export function agentFileIn(root: string, { path, depth }: InputFile): AgentFile | undefined {
  const found = depth === 0 ? agentFileAt(path) : undefined;
  const isAskedFor = path === root || CLIENT_FOLDER.test(root);
  return found?.project || isAskedFor ? found : undefined;
}

export async function takeAgentFile(
  found: AgentFile,
  file: InputFile,
  settings: IntakeSettings,
): Promise<void> {
  const { repositories, report, destination } = settings;
  const conversation: SourceConversation = { source: found.source, timeline: [], ...(await placeOf(found)) };
  const refusal = refusalOf(conversation, file, settings);
  if (refusal) return report.leaveOut(refusal);
  const masker = new Masker();
  const texts = await noteTextsIn(file, (text) => masker.text(text));
  report.masked += masker.count;
  if (texts.length === 0) report.leaveOut("nothing but headings, or pointers to other files");
  const [place] = checkoutCluesOf(conversation, file);
  const { repo } = repoFieldsOf(conversation, place && repositories.of(place));
  for (const [part, text] of texts.entries()) {
    const metadata = {
      upstream_thread_id: hash("sha256", `${file.path}\0${part}`, "base64url"),
      file: { path: file.path, host: hostname(), part, loaded_by: found.loadedBy },
    };
    const note = {
      kind: "note" as const,
      source: found.source,
      title: basename(file.path),
      text,
      repo,
      metadata,
    };
    await destination.conversation({ ...note, timestamp: isoTime(file.modifiedAt) }, file.path);
  }
}

/** A project whose folder cannot be told gets a name of its own, since a note without one would apply everywhere. */
async function placeOf({
  folder,
  project,
}: AgentFile): Promise<Pick<SourceConversation, "folders" | "lostFolder">> {
  const known = project ? await workingFolderOf(project) : folder;
  if (known || !project) return { folders: known ? [known] : [] };
  const named = await foldersNamed(basename(project));
  return { ...named, folders: named.folders.length > 0 ? named.folders : [project] };
}

/** A file that is gone is in no listing, so this goes by what else the import has looked at. */
export function mayHaveOrphans(listings: readonly Listing[], isLocal = false): boolean {
  return listings.some(
    ({ root, files }) =>
      agentFileAt(join(root, "MEMORY.md"))?.project ||
      files.some((file) => isLocal || agentFileIn(root, file)),
  );
}

/** Retires the notes of this machine's files that are gone, or have become shorter. Returns how many. */
export async function retireOrphanedNotes(call: Client, listings: readonly Listing[] = []): Promise<number> {
  const read = new Map(listings.flatMap(({ files }) => files.map((file) => [file.path, file])));
  try {
    const notes = [...(await notesOf(call, "claude-code-memory")), ...(await notesOf(call, "instructions"))];
    let retired = 0;
    for (const { id, file } of notes) {
      if (file?.host !== hostname() || !(await isOrphaned(file, read.get(file.path)))) continue;
      await call("memory_edit_note", { id, expires_at: isoTime(Date.now()) });
      retired++;
    }
    return retired;
  } catch (error) {
    // A token that may only write cannot list notes.
    if (error instanceof ShoalError && error.problem.kind === "forbidden") return 0;
    throw error;
  }
}

async function notesOf(call: Client, source: AgentFile["source"]): Promise<NoteRow[]> {
  const all: NoteRow[] = [];
  for (let more = true; more; ) {
    const page = await call("memory_notes", { source, mine: true, limit: MAX_NOTE_ROWS, offset: all.length });
    all.push(...page.notes);
    more = page.more;
  }
  return all;
}

async function isOrphaned({ path, part }: NoteFile, read?: InputFile): Promise<boolean> {
  const found = agentFileAt(path);
  // A checkout that is gone altogether may only be on a disk that is not mounted.
  if (!found || !existsSync(found.project ?? found.folder ?? dirname(path))) return false;
  // A link that leads nowhere for now is still there.
  if (!read) return !lstatSync(path, { throwIfNoEntry: false });
  const texts = await noteTextsIn(read, (text) => new Masker().text(text)).catch(() => undefined);
  return texts !== undefined && texts.length <= part;
}
