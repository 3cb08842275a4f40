import type { Header, MemoryErased, Message, UnmaskedDigest } from "@shoal/contracts/memory/events";
import { isTrivial } from "@shoal/contracts/memory/opening";
import type { Step } from "@shoal/contracts/memory/steps";
import { digestOf, identityOf, threadIdentityOf } from "../catalogue/identity.ts";
import type { Stored } from "../catalogue/rows.ts";
import type { Draft } from "../saving/draft.ts";
import {
  chainsOf,
  contentDigests,
  countCoveredBy,
  differsUnmasked,
  isAnonymous,
  MIN_PREFIX_MESSAGES,
} from "../saving/matches.ts";

// An erasure leaves tombstones: digests of the id, the thread, each state that was saved, each message and each step.
// A draft has the same digests, here called its traces. 0.2.1 left only the first three kinds.

/** People open many sessions with the same short prompt, such as "commit and push". */
const MIN_LONE_PROMPT_CHARS = 40;

type Line = Pick<Message, "role" | "text"> & { timestamp?: string | null };
type StepName = Pick<Step, "key" | "text"> & { timestamp?: string | null };

/** All that an erasure must know of a conversation or note. */
export interface Erasable extends Stored {
  /** Of every revision. */
  messages: (Line & { digest: string; endsSave: boolean })[];
  steps: StepName[];
  /** From an earlier erasure of this id. */
  tombstones: string[];
}

/** One erased conversation or note, with those of its tombstones that were asked for. */
export interface Erasure {
  tombstones: ReadonlySet<string>;
  repos?: readonly string[];
  unmasked?: UnmaskedDigest;
}

export function erasedEventOf({ id, header, messages, steps, tombstones: earlier }: Erasable): MemoryErased {
  const digests = messages.filter(({ endsSave }) => endsSave).map(({ digest }) => digest);
  if (header.kind === "conversation") {
    for (const message of messages)
      digests.push(startTrace(header, message.digest), lineTrace(message) ?? "");
    for (const step of steps) digests.push(stepTrace(step) ?? "");
  }
  // A note's key is not buried with it: the next note on that subject is another note.
  if (header.key === undefined) digests.push(identityOf(header) ?? "");
  const tombstones = [...new Set([digestOf("id", id), ...digests, ...earlier])].filter(Boolean).sort();
  const repos = repoTraces(header.repo ? [header.repo, ...(header.repoAliases ?? [])] : [], header);
  return {
    type: "MemoryErased",
    stream: id,
    data: { author: header.author, tombstones, repos, unmasked: header.unmasked },
  };
}

/** The traces that `wasErased` looks for. */
export function ownTracesOf(draft: Draft): string[] {
  return [...namesOf(draft), ...contentDigests(draft), ...openingTraces(draft)];
}

/** Whether the draft is itself something that was erased, perhaps grown or edited since. */
export function wasErased(erasures: readonly Erasure[], draft: Draft): boolean {
  if (erasures.length === 0) return false;
  const [id, threads, contents] = [digestOf("id", draft.id), threadsOf(draft), contentDigests(draft)];
  return erasures.some((erasure) => {
    const has = (trace: string): boolean => erasure.tombstones.has(trace);
    if (has(id)) return true;
    const isSameRepo = mayBeSameRepo(erasure, draft);
    if (threads.some(has)) return isSameRepo || openingTraces(draft).some(has);
    if (!isSameRepo || differsUnmasked(erasure.unmasked, draft)) return false;
    return contents.filter(has).some((digest) => {
      const count = countCoveredBy(digest, draft);
      // With no id, a greeting that was erased cannot be told from the same greeting again.
      return (
        (isAnonymous(draft) && count === draft.messages.length) || !isTrivial(draft.messages.slice(0, count))
      );
    });
  });
}

/** The traces that `erasedPlacesOf` looks for. */
export function copyTracesOf(draft: Draft): string[] {
  const digests = chainsOf(draft).flat();
  const lines = draft.messages.flatMap((message) => lineTrace(message) ?? []);
  return [
    ...digests,
    ...digests.map((digest) => startTrace(draft.header, digest)),
    ...namesOf(draft),
    ...lines,
    ...parentsOf(draft),
  ];
}

/** The places of the messages that a resumed or forked session has copied from sessions that were erased. */
export function erasedPlacesOf(erasures: readonly Erasure[], draft: Draft): number[] {
  const places = new Set<number>();
  const lines = draft.messages.map(lineTrace);
  const isLongPrompt = (draft.messages[0]?.text.length ?? 0) >= MIN_LONE_PROMPT_CHARS;
  const chains = chainsOf(draft);
  const starts = chains.map((chain) => chain.map((digest) => startTrace(draft.header, digest)));
  for (const erasure of erasures) {
    const { tombstones, unmasked } = erasure;
    const isParent = parentsOf(draft).some((parent) => tombstones.has(parent));
    // If the draft itself was erased, `wasErased` decides, and the import may have asked to bring it back.
    const isOwn = namesOf(draft).some((name) => tombstones.has(name));
    if (isOwn || !(isParent || mayBeSameRepo(erasure, draft))) continue;
    const longest = Math.max(
      ...[...chains, ...starts].map((traces) => traces.findLastIndex((trace) => tombstones.has(trace)) + 1),
    );
    const wasWhole = chains.some((chain) => tombstones.has(chain[longest - 1] ?? ""));
    // The tombstones of 0.2.1, which has no `repos`, know no times.
    const wasSaidAnew = erasure.repos !== undefined && lines[0] !== undefined && !tombstones.has(lines[0]);
    const isTelling = longest >= MIN_PREFIX_MESSAGES || (wasWhole && isLongPrompt && !wasSaidAnew);
    const isCopy = isParent || (isTelling && !(wasWhole && differsUnmasked(unmasked, draft)));
    const copied = [...lines.keys()].filter(
      (place) => (isCopy && place < longest) || tombstones.has(lines[place] ?? ""),
    );
    if (!isParent && isTrivial(copied.map((place) => draft.messages[place] as Message))) continue;
    for (const place of copied) places.add(place);
  }
  return [...places].sort((a, b) => a - b);
}

export function stepTracesOf(steps: readonly Step[]): string[] {
  return steps.flatMap((step) => stepTrace(step) ?? []);
}

export function erasedStepKeys(erasures: readonly Erasure[], steps: readonly Step[]): Set<string> {
  const isErased = (trace = ""): boolean => erasures.some(({ tombstones }) => tombstones.has(trace));
  return new Set(
    erasures.length === 0 ? [] : steps.filter((step) => isErased(stepTrace(step))).map(({ key }) => key),
  );
}

function mayBeSameRepo({ repos = [] }: Erasure, draft: Draft): boolean {
  const offered = repoTraces(draft.repos, draft.header);
  return repos.length === 0 || offered.length === 0 || offered.some((trace) => repos.includes(trace));
}

function repoTraces(names: readonly string[], { repoRootCommit }: Header): string[] {
  return [...names, ...(repoRootCommit ? [repoRootCommit] : [])].map((name) => digestOf("repo", name));
}

function namesOf(draft: Draft): string[] {
  return [digestOf("id", draft.id), ...threadsOf(draft)];
}

function threadsOf({ header, identities }: Draft): string[] {
  return header.key === undefined ? identities : [];
}

function parentsOf({ header }: Draft): string[] {
  const parent = header.metadata.forked_from;
  return typeof parent === "string" ? [threadIdentityOf(header, parent)] : [];
}

function openingTraces(draft: Draft): string[] {
  return threadsOf(draft).length === 0
    ? []
    : chainsOf(draft).map(([first = ""]) => startTrace(draft.header, first));
}

/** Of a conversation's first messages. Unlike the bare digest, it does not say that a save ended there. */
function startTrace({ source }: Header, digest: string): string {
  return digestOf("start", source, digest);
}

/** Of one message, wherever it stands. Only its time tells it from the same words said again. */
function lineTrace({ role, text, timestamp }: Line): string | undefined {
  return timestamp?.includes(":") ? digestOf("line", timestamp, role, text) : undefined;
}

function stepTrace({ key, text, timestamp }: StepName): string | undefined {
  return timestamp ? digestOf("step", timestamp, key, text) : undefined;
}
