import type { Step } from "@shoal/contracts/memory/steps";
import type { Db } from "@shoal/event-store";
import type { Viewer } from "../catalogue/visibility.ts";
import { loadErasures, loadPendingErasures } from "../forgetting/queries.ts";
import { copyTracesOf, erasedPlacesOf, erasedStepKeys, stepTracesOf } from "../forgetting/tombstones.ts";
import type { Draft } from "./draft.ts";
import { chainsOf, commonPrefixWith, countCoveredBy, isAnonymous, named } from "./matches.ts";
import { loadCandidates } from "./queries.ts";

/** Which messages of a transcript repeat an erased session. */
export interface ErasedLines {
  /** Of places in the transcript, in order: the first, and the one after the last. */
  ranges: [number, number][];
  /** The conversation was stored with them before the erasure, and keeps them. */
  areKept: boolean;
  /** Some are only forgotten. */
  areForgotten?: boolean;
}

/** A copy has one range, or a few. Past this many, all from the first to the last is left out. */
export const MAX_RANGES = 100;

export const NO_ERASED_LINES: ErasedLines = { ranges: [], areKept: false };

/** What a resumed or forked session repeats of its author's erased ones, and of forgotten ones, which will be erased. */
export async function findErasedLines(
  db: Db,
  viewer: Viewer,
  draft: Draft,
  includeErased: boolean,
): Promise<ErasedLines> {
  if (draft.header.kind === "note" || isAnonymous(draft)) return NO_ERASED_LINES;
  const [erasures, pending] = await Promise.all([
    includeErased ? [] : loadErasures(db, viewer, copyTracesOf(draft)),
    loadPendingErasures(
      db,
      viewer,
      chainsOf(draft).flatMap((chain) => chain[1] ?? []),
    ),
  ]);
  const places = erasedPlacesOf([...erasures, ...pending], draft);
  if (places.length === 0) return NO_ERASED_LINES;
  const [candidates = []] = await loadCandidates(db, viewer.space, [{ ...draft, steps: [] }]);
  const stored = named(candidates, draft);
  const held = stored
    ? Math.max(commonPrefixWith(stored, draft), countCoveredBy(stored.header.digest, draft))
    : 0;
  // The stored copy keeps the lines if it already holds the second of them. The first alone may be equal by chance.
  return {
    ranges: rangesOf(places),
    areKept: held > (places[1] ?? places[0] ?? 0),
    areForgotten: pending.length > 0,
  };
}

/** Without the steps that were erased themselves, wherever they stand now. */
export async function withoutErasedSteps(db: Db, viewer: Viewer, steps: readonly Step[]): Promise<Step[]> {
  const erased = erasedStepKeys(await loadErasures(db, viewer, stepTracesOf(steps)), steps);
  return steps.filter(({ key }) => !erased.has(key));
}

export function messagesOutside<Message>(
  { ranges, areKept }: ErasedLines,
  messages: readonly Message[],
): Message[] {
  return messages.filter((_, place) => areKept || !isWithin(ranges, place));
}

/** The steps that follow no erased message, each placed among the messages that are stored. */
export function stepsOutside({ ranges, areKept }: ErasedLines, steps: readonly Step[]): Step[] {
  const leftOutBefore = (place: number): number =>
    areKept ? 0 : ranges.reduce((sum, [from, to]) => sum + (to <= place ? to - from : 0), 0);
  return steps
    .filter(({ after }) => !isWithin(ranges, Math.max(after - 1, 0)))
    .map((step) => (ranges.length === 0 ? step : { ...step, after: step.after - leftOutBefore(step.after) }));
}

function isWithin(ranges: ErasedLines["ranges"], place: number): boolean {
  return ranges.some(([from, to]) => from <= place && place < to);
}

function rangesOf(places: readonly number[]): ErasedLines["ranges"] {
  const ranges: ErasedLines["ranges"] = [];
  for (const place of places) {
    const last = ranges.at(-1);
    if (last?.[1] === place) last[1]++;
    else ranges.push([place, place + 1]);
  }
  return ranges.length <= MAX_RANGES ? ranges : [[places[0] as number, (places.at(-1) as number) + 1]];
}
