// What followed a hit in its conversation, and belongs in its row: a question's answer, and an error's fix.
import { ID_MASK, PART_FLAG } from "./index/reader.ts";
import type { SearchScope } from "./index/scope.ts";
import { TRAIT } from "./index/traits.ts";

/** How far to look: a turn, or a search for a fix, that goes on longer has come to other things. */
const MAX_TURN_MESSAGES = 30;
const MAX_FIX_STEPS = 60;
const MAX_CHANGES = 4;
/** A command is run again if a later one has all of its words, or drops so small a share of them and adds none, or swaps a smaller one. */
const SAME_COMMAND = { dropped: 0.4, swapped: 0.1 };

/** What a question was answered with: the last word of the assistant's turn, or another person's reply. */
export function answerTo(scope: SearchScope, doc: number): number | undefined {
  const { index } = scope;
  if (!index.has(doc, TRAIT.asks) || index.has(doc, TRAIT.step | TRAIT.replaced)) return undefined;
  const next = index.placeOf(doc) + 1;
  const later = index
    .entryOf(doc)
    .docs.slice(next, next + MAX_TURN_MESSAGES)
    .filter((each) => scope.sees(each) && !index.has(each, TRAIT.byMachine));
  const turnEnd = later.findIndex((each) => index.has(each, TRAIT.byPerson));
  if (turnEnd === 0) return later[0];
  const turn = turnEnd < 0 ? later : later.slice(0, turnEnd);
  return index.has(doc, TRAIT.byPerson)
    ? turn.findLast((each) => !index.has(each, TRAIT.narrates))
    : undefined;
}

export interface Fix {
  /** The steps between the failure and the success that may have mended it, the likeliest first: edits, else commands. */
  changes: number[];
  /** The same command, or one much like it, once it passed. */
  passed: number;
}

/** What came of a command that failed. Nothing if it did not fail, or if nothing came of it. */
export function fixOf(scope: SearchScope, doc: number): Fix | undefined {
  const { index } = scope;
  if (!index.has(doc, TRAIT.command) || !index.has(doc, TRAIT.failed)) return undefined;
  const next = (index.addressOf(doc).step as number) + 1;
  const later = (index.entryOf(doc).steps ?? []).slice(next, next + MAX_FIX_STEPS);
  const done = later.filter((each) => !index.has(each, TRAIT.failed | TRAIT.rejected | TRAIT.web));
  const failed = idsOf(index.coreWordsOf(doc));
  const isRetry = (step: number): boolean =>
    index.has(step, TRAIT.command) &&
    index.has(step, TRAIT.passed) &&
    isSameCommand(failed, idsOf(index.coreWordsOf(step)));
  const passed = done.find(isRetry);
  if (passed === undefined) return undefined;

  const between = done.slice(0, done.indexOf(passed));
  const edits = between.filter((each) => index.has(each, TRAIT.edit));
  if (edits.length === 0)
    return {
      changes: between
        .filter((each) => index.has(each, TRAIT.command))
        .slice(-MAX_CHANGES)
        .reverse(),
      passed,
    };
  const told = idsOf(index.wordsOf(index.docsOfStep(doc).at(-1) as number));
  const isNamed = (edit: number): boolean =>
    [...idsOf(index.coreWordsOf(edit))].slice(-2).every((id) => told.has(id));
  const likeliestFirst = [...edits.filter(isNamed), ...edits.filter((edit) => !isNamed(edit))];
  return { changes: likeliestFirst.slice(0, MAX_CHANGES), passed };
}

function idsOf(words: Uint32Array): Set<number> {
  return new Set(words.filter((id) => id < PART_FLAG).map((id) => id & ID_MASK));
}

function isSameCommand(failed: ReadonlySet<number>, later: ReadonlySet<number>): boolean {
  const kept = [...failed].filter((id) => later.has(id)).length;
  const allowed = kept === later.size ? SAME_COMMAND.dropped : SAME_COMMAND.swapped;
  return kept > 0 && failed.size - kept <= allowed * failed.size;
}
