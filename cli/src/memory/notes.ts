import type { OutputOf } from "@shoal/contracts";
import type { Visibility } from "@shoal/contracts/memory/events";
import type { NoteRow } from "@shoal/contracts/memory/note-operations";
import { failure } from "@shoal/contracts/problem";
import { connect } from "../client/connect.ts";
import type { ClientOptions } from "../commands/declare.ts";
import { oneLine, print, printable } from "../terminal/output.ts";
import { sharedBy } from "./header.ts";
import { repoNamed } from "./selection.ts";

interface NoteOptions extends ClientOptions {
  repo?: string;
  project?: string;
}

interface Changes {
  tag?: string[];
  pin?: boolean;
  expires?: string;
  supersedes?: string[];
}

const shortId = (id: string): string => id.slice(0, 8);

export async function remember(
  text: string,
  options: NoteOptions & Changes & { key?: string; visibility?: Visibility },
): Promise<void> {
  const call = await connect(options);
  const { key, tag: tags, pin: pinned, expires: expires_at, supersedes } = options;
  const saved = await call("memory_remember", {
    text,
    key,
    tags,
    pinned,
    expires_at,
    supersedes,
    visibility: options.visibility,
    ...scopeOf(options),
  });
  if (saved.masked > 0) console.error(`Credentials masked: ${saved.masked}.`);
  if (saved.superseded) console.error(`It supersedes the earlier note${supersedes ? "" : " with this key"}.`);
  if (saved.visibility === "shared") console.error("It is shared with your team.");
  if (saved.near) {
    const command = `shoal notes edit ${shortId(saved.id)} --supersedes ID`;
    console.error(printable(`${saved.near.map(lineOf).join("\n")}\nIf it replaces one of these: ${command}`));
  }
  print(saved, options, ({ id }) => id);
}

export async function edit(
  id: string,
  text: string | undefined,
  options: ClientOptions & Changes & { revive?: boolean },
): Promise<void> {
  const call = await connect(options);
  const { tag: tags, pin: pinned, expires: expires_at, supersedes, revive } = options;
  const edited = await call("memory_edit_note", { id, text, tags, pinned, expires_at, supersedes, revive });
  if (edited.masked > 0) console.error(`Credentials masked: ${edited.masked}.`);
  print(edited, options, ({ changed }) => (changed ? "Changed." : "Nothing changed."));
}

export async function list(
  options: NoteOptions & { all?: boolean; limit?: number; offset?: number },
): Promise<void> {
  const call = await connect(options);
  const { all: include_retired, limit, offset = 0 } = options;
  const page = await call("memory_notes", { ...scopeOf(options), include_retired, limit, offset });
  print(page, options, ({ notes }) => notes.map(lineOf).join("\n") || "There are no notes.");
  if (page.more) console.error(`There are more: add --offset ${offset + page.notes.length}`);
}

export async function review(options: NoteOptions): Promise<void> {
  const call = await connect(options);
  print(await call("memory_review_notes", scopeOf(options)), options, describeReview);
}

export async function handoff(
  id: string | undefined,
  options: NoteOptions & { maxChars?: number },
): Promise<void> {
  const call = await connect(options);
  const scope = scopeOf({ ...options, repo: options.repo ?? (id ? undefined : ".") });
  const digest = await call("memory_handoff", { id, ...scope, max_chars: options.maxChars });
  if (!digest.text)
    throw failure(
      "not_found",
      "not_found",
      `Memory holds no session of ${scope.repo}. shoal import --local brings in your clients' sessions.`,
    );
  print(digest, options, ({ text }) => text);
}

function scopeOf({ repo, project }: NoteOptions): { repo?: string; project_id?: string } {
  return { repo: repoNamed(repo), project_id: project };
}

function describeReview({ competing, expiring, old, reviewed }: OutputOf<"memory_review_notes">): string {
  const pairs = competing.map(
    ({ newer, older }) =>
      `${lineOf(newer)}\n${lineOf(older)}\n  If the newer replaces it: shoal notes edit ${shortId(newer.id)} --supersedes ${shortId(older.id)}`,
  );
  const sections = Object.entries({
    "These may compete:": pairs,
    "These expire soon (shoal notes edit ID --expires DATE):": expiring.map(lineOf),
    "These are old. If one is wrong, edit or forget it; if it holds, remember it again:": old.map(lineOf),
  }).flatMap(([heading, lines]) => (lines.length > 0 ? [[heading, ...lines].join("\n")] : []));
  return sections.join("\n\n") || `Nothing to settle. Notes reviewed: ${reviewed}.`;
}

function lineOf(note: NoteRow): string {
  const { id, timestamp, text, truncated, key, repo, file, pinned, expires_at, retired } = note;
  const { superseded_by, superseded_by_author: successor } = note;
  const labels = [
    pinned && "pinned",
    superseded_by
      ? `superseded by ${successor ? `${successor}'s ` : ""}${shortId(superseded_by)}`
      : expires_at && `${retired ? "expired" : "until"} ${expires_at.slice(0, 10)}`,
    file?.path ?? (key && `key ${key}`),
    repo ?? "everywhere",
    sharedBy(note),
    note.edited_by && `edited by ${note.edited_by}`,
  ].filter(Boolean);
  return oneLine(
    `${shortId(id)} ${timestamp.slice(0, 10)} ${text}${truncated ? "…" : ""} (${labels.join(", ")})`,
  );
}
