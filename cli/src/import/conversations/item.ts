import { Masker } from "@shoal/contracts/mask";
import type { ImportedConversation, ImportItem } from "@shoal/contracts/memory/conversation";
import { MAX_REPO_ALIASES } from "@shoal/contracts/memory/limits";
import { isoTime } from "@shoal/contracts/time";
import { contentOf } from "@shoal/importers/conversations/content";
import type { SourceConversation } from "@shoal/importers/conversations/format";
import type { InputFile } from "@shoal/importers/files/input-file";
import { normaliseRemote } from "../../remote.ts";
import type { CheckoutClues, KnownRepositories, Repository } from "../repositories.ts";
import type { Rules } from "../rules.ts";

const MAX_BRANCHES = 100;
/** The longest name that a repository may have. */
const MAX_FOLDER_CHARS = 1024;

export interface Prepared {
  /** Absent if no one said anything. */
  item?: ImportItem;
  /** How many credentials were masked on the way. */
  masked: number;
}

export function checkoutCluesOf(conversation: SourceConversation, file: InputFile): CheckoutClues[] {
  const branches = [...new Set(conversation.branches)].slice(0, MAX_BRANCHES);
  const time = Date.parse(startOf(conversation, file));
  return (conversation.folders ?? [])
    .filter((folder) => folder && folder.length <= MAX_FOLDER_CHARS)
    .map((folder) => ({ folder, branches, time }));
}

/** A conversation as the memory service takes it. */
export function itemOf(
  conversation: SourceConversation,
  file: InputFile,
  rules: Rules,
  repositories: KnownRepositories,
): Prepared {
  const places = checkoutCluesOf(conversation, file);
  const found = places.map((each) => repositories.of(each));
  const masker = new Masker();
  const { title, messages, steps } = contentOf(conversation, {
    keepsSteps: rules.keepsSteps,
    mask: (text) => masker.text(text),
    isExcluded: (path) =>
      rules.excludes([path]) || (rules.hasExclusions && rules.excludes(repositories.namesAround(path))),
    inRepository: relativeTo(places.flatMap(({ folder }, at) => rootOf(folder, found[at]))),
  });
  const item = {
    source: conversation.source,
    title,
    timestamp: startOf(conversation, file),
    ...repoFieldsOf(conversation, found[0]),
    metadata: metadataOf(conversation),
    messages,
    steps: steps.length > 0 ? steps : undefined,
  };
  return { item: messages.length > 0 ? item : undefined, masked: masker.count };
}

function startOf({ timestamp, timeline }: SourceConversation, file: InputFile): string {
  const first = timeline.find((event) => "role" in event && event.timestamp && event.text.trim());
  return timestamp ?? first?.timestamp ?? isoTime(file.modifiedAt);
}

export function repoFieldsOf(
  conversation: SourceConversation,
  repository?: Repository,
): Pick<ImportedConversation, "repo" | "repo_aliases" | "repo_root_commit"> {
  // The recorded remote still holds where the folder is gone, or on another machine.
  const repo = normaliseRemote(conversation.remote ?? "") ?? repository?.name;
  if (!repository || repository.since === undefined) return { repo };
  const { name, aliases, root, rootCommit } = repository;
  const others = [...new Set([name, root, ...aliases])].flatMap((alias) =>
    alias && alias !== repo ? alias : [],
  );
  return {
    repo,
    repo_aliases: others.length > 0 ? others.slice(0, MAX_REPO_ALIASES) : undefined,
    repo_root_commit: rootCommit,
  };
}

/** A transcript spells a folder as its user did, perhaps through a link that the root has resolved. */
function rootOf(folder: string, repository?: Repository): { path: string; isKnown: boolean }[] {
  const spelt = { path: folder, isKnown: false };
  return repository?.root ? [{ path: repository.root, isKnown: true }, spelt] : [spelt];
}

/** From the innermost checkout that holds a path. Where none is known, from the outermost working folder. */
function relativeTo(roots: { path: string; isKnown: boolean }[]): (path: string) => string {
  const rank = ({ path, isKnown }: (typeof roots)[number]): number => (isKnown ? -path.length : path.length);
  const prefixes = roots
    .sort((a, b) => rank(a) - rank(b))
    .map(({ path }) => `${path.replaceAll("\\", "/").replace(/\/$/, "")}/`);
  return (path) =>
    path.slice(prefixes.find((prefix) => prefix !== "/" && path.startsWith(prefix))?.length) || path;
}

function metadataOf({
  thread,
  branches = [],
  automated,
  forkedFrom,
}: SourceConversation): ImportItem["metadata"] {
  // A detached checkout is on no branch.
  const named = branches.filter((branch) => branch !== "HEAD");
  const distinct = [...new Set(named)].slice(-MAX_BRANCHES);
  const entries = Object.entries({
    upstream_thread_id: thread,
    branch: named.at(-1),
    branches: distinct.length > 1 && distinct,
    automated,
    forked_from: forkedFrom !== thread && forkedFrom,
  }).filter(([, value]) => value);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}
