// A stored digest is that of the record's content, then a mark of the place that it was read from, and then,
// after a colon, its fingerprint if it has one.
import { hash } from "node:crypto";
import { failure } from "@shoal/contracts/problem";
import { tagDefinitionId } from "@shoal/contracts/queries/records";
import type { Source } from "@shoal/contracts/queries/source";

const DIGEST_CHARS = 16;
const MARK_CHARS = 4;

export function digestOfText(text: string): string {
  return hash("sha256", text, "base64url").slice(0, DIGEST_CHARS);
}

export function contentPart(stored: string): string {
  return stored.slice(0, DIGEST_CHARS);
}

export function placeMark({ namedAfter }: Source): string {
  return namedAfter ? digestOfText(namedAfter.path).slice(0, MARK_CHARS) : "";
}

export function withFingerprint(digest: string, fingerprint: string | undefined): string {
  return fingerprint ? `${digest}:${fingerprint}` : digest;
}

export function fingerprintIn(stored: string | null): string | undefined {
  return stored?.split(":")[1];
}

/** `work/notes` and `private/notes` come by the same name, and the second must not delete the first. */
export function requireOwnWorkspace(source: Source, stored: ReadonlyMap<string, string | null>): void {
  const { namedAfter, workspace } = source;
  const mark = placeMark(source);
  if (
    !namedAfter ||
    [...stored.values()].some((digest) => digest?.slice(DIGEST_CHARS).split(":")[0] === mark)
  )
    return;
  const ids = [...stored.keys()].filter((id) => !id.startsWith(tagDefinitionId("")));
  const lacking = ids.filter((id) => !namedAfter.holds(id)).length;
  if (lacking === 0 || lacking < ids.length / 2) return;
  throw failure(
    "conflict",
    "workspace_taken",
    `The workspace "${workspace}" seems to hold another source: ${namedAfter.path} lacks ${lacking} of its ${ids.length} records. Pass --workspace with a new name, or with this one to replace them.`,
  );
}
