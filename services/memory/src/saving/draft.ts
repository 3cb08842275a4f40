import { hash as hashOf, randomUUID } from "node:crypto";
import { failure } from "@shoal/contracts";
import { maskAsFormat2 } from "@shoal/contracts/masking/format-2";
import type { Conversation, ImportedConversation } from "@shoal/contracts/memory/conversation";
import type { Header, MemoryKind, Message } from "@shoal/contracts/memory/events";
import { titleOf } from "@shoal/contracts/memory/opening";
import type { Replaced } from "@shoal/contracts/memory/revisions";
import type { Step } from "@shoal/contracts/memory/steps";
import { isoTime, startOf } from "@shoal/contracts/time";
import { chainOf, identityOf } from "../catalogue/identity.ts";
import { ownIdOf } from "../catalogue/ids.ts";
import { authorInEvents } from "../catalogue/visibility.ts";
import { formerChainsOf } from "./former-chains.ts";
import { Sanitizer } from "./sanitizer.ts";

/** Other memory servers keep these in metadata. No reply holds them, so they are not stored. */
const INTERNAL_KEYS = new Set([
  "hash",
  "message_hash",
  "message_hashes",
  "conversation_hash",
  "chunk_id",
  "index_chunks",
]);

/** What a client asks to have saved: sanitized, with its defaults filled in. */
export interface Draft {
  /**
   * With `hasOwnId`, the id that the client gave, as `ownIdOf` maps it for the author. Else a new id, used if nothing
   * stored matches.
   */
  id: string;
  hasOwnId: boolean;
  /** The client said when it took place. */
  hasOwnTime: boolean;
  /** Each identity that it may be stored under. See `identityOf`. */
  identities: string[];
  /** Each name that its repository may be stored under. */
  repos: string[];
  header: Header;
  /** Its title, if neither it nor the stored conversation has one. */
  fallbackTitle?: string;
  messages: Message[];
  digests: string[];
  /** See `formerChainsOf`. For matching only, and never stored. */
  formerChains: string[][];
  /** Keyed digests of the messages before sanitizing, if that changed any. */
  keyedChain?: string[];
  steps: Step[];
  /** Its earlier revisions, oldest first. They are stored only if it is new. */
  history: Replaced<Message>[];
  /** More messages follow in a later part. */
  isUnfinished?: boolean;
}

/** What a save knows besides the thing that is saved. */
export interface SaveContext {
  project: string;
  /** The person who saves it. */
  author: string;
  /** The id of the token that saves it, kept as `metadata.owner_id`. */
  owner: string;
  now: number;
  sanitizer: Sanitizer;
  /** The repository's stored names, the one to store under first. Without them, the given name is taken as it is. */
  repos?: string[];
  /** An import keeps the time of the last change. */
  updatedAt?: string;
}

type GivenHeader = Omit<ImportedConversation, "messages" | "steps" | "history" | "kind"> & { key?: string };

export function conversationDraft(
  { messages, steps = [], history = [], ...given }: ImportedConversation,
  context: SaveContext,
): Draft {
  const { sanitizer } = context;
  const draft = draftOf("conversation", given, checkedMessages(messages), context);
  draft.steps = sanitizeSteps(steps, sanitizer);
  draft.history = history.map(({ from, messages }) => ({
    from,
    messages: sanitizeMessages(checkedMessages(messages), sanitizer),
  }));
  draft.isUnfinished = given.more;
  return draft;
}

/** A coding session is shown by its title wherever it is found, and some clients give it none. */
export function withFallbackTitle(draft: Draft): Draft {
  const isSession = !draft.hasOwnId && draft.identities.length > 0 && draft.header.repo !== undefined;
  return isSession ? { ...draft, fallbackTitle: titleOf(draft.messages) } : draft;
}

export function checkedMessages(messages: Conversation["messages"]): Message[] {
  for (const [place, { role, text, hash }] of messages.entries()) {
    if (hash !== undefined && hash !== `sha256:${hashOf("sha256", `${role}\n${text}`)}`)
      throw failure(
        "invalid",
        "invalid_input",
        `messages.${place}.hash does not match the role and text. Omit it.`,
      );
  }
  return messages;
}

export function sanitizeMessages(messages: readonly Message[], sanitizer: Sanitizer): Message[] {
  return messages.map(({ role, text, name, timestamp, kind }) => ({
    role,
    text: sanitizer.text(text),
    name: name ? sanitizer.text(name) : undefined,
    timestamp,
    kind,
  }));
}

/** Of steps with one key, the last counts. */
export function sanitizeSteps(steps: readonly Step[], sanitizer: Sanitizer): Step[] {
  const sanitize = (text?: string): string | undefined => (text ? sanitizer.text(text) : undefined);
  return [...new Map(steps.map((step) => [step.key, step])).values()].map((step) => ({
    kind: step.kind,
    key: sanitizer.distinct(step.key, sanitizer.text(step.key)),
    after: step.after,
    timestamp: step.timestamp,
    text: sanitizer.text(step.text),
    purpose: sanitize(step.purpose),
    outcome: step.outcome,
    output: sanitize(step.output),
    files: step.files?.length ? step.files.map((file) => sanitizer.text(file)) : undefined,
    ref: sanitize(step.ref),
    web: step.web || undefined,
  }));
}

/** `given` and `givenMessages` are not yet sanitized. */
export function draftOf(
  kind: MemoryKind,
  given: GivenHeader,
  givenMessages: readonly Message[],
  context: SaveContext,
): Draft {
  const { sanitizer } = context;
  const messages = sanitizeMessages(givenMessages, sanitizer);
  const digests = chainOf(messages);
  const isSanitized = messages.some(({ text }, place) => text !== givenMessages[place]?.text);
  const keyedChain = isSanitized ? sanitizer.keyedChainOf(givenMessages) : undefined;
  const timestamp = given.timestamp ?? messages[0]?.timestamp;
  const header: Header = {
    kind,
    ...labelsOf({ ...given, timestamp }, context),
    messageCount: messages.length,
    revision: 1,
    digest: digests.at(-1) as string,
    unmasked: keyedChain && {
      keyId: sanitizer.keyId,
      count: messages.length,
      digest: keyedChain.at(-1) as string,
    },
  };
  const repos = context.repos ?? (header.repo ? [header.repo, ...(header.repoAliases ?? [])] : []);
  return {
    id: ownIdOf(context.author, given.id ?? randomUUID()),
    hasOwnId: given.id !== undefined,
    hasOwnTime: timestamp !== undefined,
    identities: identitiesOf(header, given, repos),
    repos,
    header,
    messages,
    digests,
    formerChains: formerChainsOf(givenMessages, messages),
    keyedChain,
    steps: [],
    history: [],
  };
}

/** The part of a header that does not depend on the messages. */
function labelsOf(
  unsanitized: GivenHeader,
  context: SaveContext,
): Omit<Header, "kind" | "messageCount" | "revision" | "digest"> {
  const { sanitizer } = context;
  const distinct = (before?: string, after?: string): string | undefined =>
    before && after && sanitizer.distinct(before, after);
  const { id: _, repo_root_commit: rootCommit, ...toSanitize } = unsanitized;
  const given = sanitizer.value(toSanitize);
  const { source = "mcp", timestamp = isoTime(context.now).replace(/\.\d+Z$/, "Z") } = given;
  const tags = given.metadata?.tags ?? given.tags;
  const repo = sanitizer.value(context.repos?.[0]) ?? given.repo ?? given.metadata?.repo;
  const aliases = [...new Set(given.repo_aliases)].filter((alias) => alias !== repo);
  const thread = distinct(unsanitized.metadata?.upstream_thread_id, given.metadata?.upstream_thread_id);
  return {
    author: authorInEvents(context.author),
    project: context.project,
    source,
    title: given.title,
    timestamp,
    time: startOf(timestamp),
    tags: tags ?? [],
    repo,
    repoAliases: repo && aliases.length > 0 ? aliases : undefined,
    repoRootCommit: repo && rootCommit,
    key: distinct(unsanitized.key, given.key),
    metadata: metadataOf({ ...given.metadata, upstream_thread_id: thread, tags, repo }, source, context),
  };
}

/**
 * Every identity that a draft may be stored under: its own first, then those that use its repository's other names,
 * or its key or thread id as 0.2.1 or `shoal mask` would have masked it.
 */
function identitiesOf(header: Header, given: GivenHeader, repos: readonly string[]): string[] {
  const thread = given.metadata?.upstream_thread_id;
  const maskedBy = (mask: (text: string) => string): Header => ({
    ...header,
    key: given.key && mask(given.key),
    metadata: { upstream_thread_id: thread && mask(thread) },
  });
  const former = [maskedBy(maskAsFormat2), maskedBy((text) => new Sanitizer().text(maskAsFormat2(text)))];
  const otherRepos = header.key === undefined ? [] : repos;
  const headers = [header, ...former].flatMap((each) => [
    each,
    ...otherRepos.map((repo) => ({ ...each, repo })),
  ]);
  return [...new Set(headers.flatMap((each) => identityOf(each) ?? []))];
}

function metadataOf(
  given: NonNullable<GivenHeader["metadata"]>,
  source: string,
  context: SaveContext,
): Header["metadata"] {
  const now = isoTime(context.now);
  const metadata = {
    ...given,
    summary: given.summary || undefined,
    thread_id:
      given.thread_id || (given.upstream_thread_id ? `${source}:${given.upstream_thread_id}` : undefined),
    imported_at: given.imported_at ?? given.saved_at ?? now,
    updated_at: context.updatedAt ?? now,
    project_id: context.project,
    owner_id: context.owner,
  };
  return JSON.parse(JSON.stringify(metadata, (key, value) => (INTERNAL_KEYS.has(key) ? undefined : value)));
}
