import { TYPED_METADATA_KEYS } from "@shoal/contracts/memory/conversation";
import type { Header } from "@shoal/contracts/memory/events";
import { retiredAt } from "@shoal/contracts/memory/notes";
import { clip } from "@shoal/contracts/text";
import { identityOf } from "./identity.ts";
import type { MemoryRow } from "./tables.ts";
import { authorInEvents, authorOf } from "./visibility.ts";

const WHOLE_METADATA_CHARS = 1000;
/** An entry of an index has at most 2,700 bytes. */
const FILE_NAME_CHARS = 200;
/** Room for the longest summary. */
const BRIEF_VALUE_CHARS = 2100;
const BRIEF_KEYS = new Set([...TYPED_METADATA_KEYS, "imported_at", "updated_at", "project_id", "owner_id"]);

/** A conversation or note as the deciders see it. */
export interface Stored {
  id: string;
  header: Header;
  forgottenAt?: number;
}

export function storedOf(row: MemoryRow): Stored {
  return {
    id: row.id,
    header: {
      kind: row.kind,
      author: authorInEvents(row.author),
      visibility: row.visibility ?? undefined,
      project: row.project,
      source: row.source,
      title: row.title ?? undefined,
      timestamp: row.timestamp,
      time: row.time,
      lastTime: row.lastTime,
      tags: row.tags,
      repo: row.repo ?? undefined,
      repoAliases: row.repoAliases ?? undefined,
      repoRootCommit: row.repoRootCommit ?? undefined,
      key: row.key ?? undefined,
      messageCount: row.messageCount,
      stepCount: row.stepCount || undefined,
      revision: row.revision,
      digest: row.digest,
      unmasked: row.unmasked ?? undefined,
      metadata: row.metadata,
    },
    forgottenAt: row.forgottenAt ?? undefined,
  };
}

export function rowOf(space: string, id: string, header: Header): MemoryRow {
  const { metadata } = header;
  const branches = branchesOf(header);
  return {
    id,
    space,
    kind: header.kind,
    author: authorOf(header),
    visibility: header.visibility ?? null,
    project: header.project,
    source: header.source,
    title: header.title ?? null,
    timestamp: header.timestamp,
    time: header.time,
    lastTime: header.lastTime ?? header.time,
    tags: header.tags,
    repo: header.repo ?? null,
    repoAliases: header.repoAliases ?? null,
    repoRootCommit: header.repoRootCommit ?? null,
    branches: branches.length > 0 ? branches : null,
    automated: metadata.automated === true,
    key: header.key ?? null,
    threadId: threadOf(header) ?? null,
    messageCount: header.messageCount,
    stepCount: header.stepCount ?? 0,
    revision: header.revision,
    digest: header.digest,
    unmasked: header.unmasked ?? null,
    identity: identityOf(header) ?? null,
    metadata,
    briefMetadata: briefMetadataOf(metadata) ?? null,
    updatedAt: Date.parse(String(metadata.updated_at)),
    retiredAt: retiredAt(header) ?? null,
    forgottenAt: null,
  };
}

/** Metadata is open, so these keys may hold anything. */
export function branchesOf({ metadata }: Pick<Header, "metadata">): string[] {
  return [...new Set([metadata.branch, metadata.branches].flat())].filter((name) => typeof name === "string");
}

/** The last part of a path. However a file is asked for, this part is the same, so steps are indexed by it. */
export function fileNameOf(path: string): string {
  return clip(path.slice(path.lastIndexOf("/") + 1), FILE_NAME_CHARS);
}

export function threadOf({ metadata }: Header): string | undefined {
  return metadata.thread_id as string | undefined;
}

/** What a search row shows of metadata that is too long to show whole. */
export function briefMetadataOf(metadata: Header["metadata"]): Header["metadata"] | undefined {
  if (JSON.stringify(metadata).length <= WHOLE_METADATA_CHARS) return undefined;
  return Object.fromEntries(
    Object.entries(metadata).filter(
      ([key, value]) => BRIEF_KEYS.has(key) && JSON.stringify(value).length <= BRIEF_VALUE_CHARS,
    ),
  );
}
