// Recall that nobody asked for. It costs the agent attention each time, so it speaks only on a strong match.

import type { Briefing } from "@shoal/contracts/memory/briefing";
import { MAX_HINT_CHARS } from "@shoal/contracts/memory/briefing";
import { clip } from "@shoal/contracts/text";
import type { Db } from "@shoal/event-store";
import { digestOf } from "../catalogue/identity.ts";
import type { Viewer } from "../catalogue/visibility.ts";
import { commonCount, isLoadedBy, type Note, subjectsOf } from "../notes/note.ts";
import { readNotes } from "../notes/queries.ts";
import { docOf } from "../search/index/postings.ts";
import type { ScopeFilters, SearchScope } from "../search/index/scope.ts";
import { TRAIT } from "../search/index/traits.ts";
import type { Passage, Ranked } from "../search/passages.ts";
import type { Hit } from "../search/ranking/rank.ts";
import { rarity } from "../search/ranking/terms.ts";
import type { Searcher } from "../search/searcher.ts";
import { fixOf } from "../search/sequels.ts";
import { scan } from "../search/text/words.ts";
import { block, byline, charsOf, dayOf, indented, inline, partId, shareOut, shortId } from "./block.ts";
import { noteItem } from "./context.ts";
import { errorLinesOf, lineWith, signaturesOf } from "./error-lines.ts";
import { familyOf, readStepsWithRemarks, type StepWithRemark } from "./sessions.ts";

const MAX_QUERY_CHARS = 2000;
const MAX_NOTES = 3;
const MAX_PASSAGES = 2;
const PASSAGE_CHARS = 550;
/** How many of a search's best hits are looked at. */
const CANDIDATES = 10;
const MAX_ERROR_LINES = 6;
const STORY_CHARS = { command: 80, error: 200, remark: 300, diffs: 360 };
/** A passage must be as unlikely as this many words that only one session has. */
const MIN_RARE_WORDS = 1.3;
/** Among few sessions every word looks common, so rarity is judged as if there were this many more. */
const IMAGINED_SESSIONS = 20;
/** A prompt with fewer words of its own, such as "commit and push", is about the live session. */
const MIN_PROMPT_SUBJECTS = 3;
const MIN_STRENGTH = { passage: 0.45, note: 0.5 };
/** A long prompt can hold a whole note, though the note holds little of the prompt. */
const MIN_NOTE_SHARE = 0.4;

export interface Asker {
  viewer: Viewer;
  project: string;
  /** All names of its repository. None if memory does not know it. */
  repos: readonly string[];
  session?: string;
  client?: string;
  shown: ReadonlySet<string>;
}

interface Hint {
  ids: string[];
  lead: string;
  text: string;
}

export class Hints {
  constructor(
    private readonly db: Db,
    private readonly searcher: Searcher,
    private readonly asker: Asker,
  ) {}

  async forPrompt(prompt: string): Promise<Briefing> {
    const query = asQuery(prompt);
    const hints = [...(await this.notesOn([query])), ...(await this.passagesOn(query))];
    return briefingOf("From Shoal's memory, as it may bear on this prompt.", hints);
  }

  async forFailure(output: string): Promise<Briefing> {
    const lines = errorLinesOf(output)
      .filter((line) => signaturesOf(line).length > 0)
      .slice(0, MAX_ERROR_LINES);
    const hints = [...(await this.notesOn(lines.map(asQuery))), ...(await this.failuresLike(lines))];
    return briefingOf("From Shoal's memory, on this error.", hints);
  }

  /** The newest first, since it may correct the others. */
  private async notesOn(queries: readonly string[]): Promise<Hint[]> {
    const { viewer, client, shown } = this.asker;
    const hints = new Map<Note["id"], Hint & { time: number }>();
    for (const query of queries) {
      const found = await this.find(query, { kind: "note", withGlobalNotes: true });
      const hits = found.hits.slice(0, CANDIDATES);
      if (hits.length === 0) continue;
      const ids = hits.map(({ entry }) => entry.id);
      const notes = await readNotes(this.db, viewer, { ids, limit: ids.length });
      const passages = await this.searcher.show(found, hits, PASSAGE_CHARS);
      const asked = subjectsOf(query);
      for (const [at, hit] of hits.entries()) {
        const [note, passage] = [notes.find(({ id }) => id === hit.entry.id), passages[at]];
        if (
          !note ||
          !passage ||
          shown.has(note.id) ||
          isLoadedBy(note, viewer.person, client) ||
          !bearsOn(note, hit, asked)
        )
          continue;
        hints.set(note.id, {
          ids: [note.id],
          lead: `Note ${noteItem(note).lead}`,
          text: passage.text,
          time: note.time,
        });
      }
    }
    return [...hints.values()].slice(0, MAX_NOTES).sort((a, b) => b.time - a.time);
  }

  private async passagesOn(query: string): Promise<Hint[]> {
    const subjects = [...subjectsOf(query)];
    if (subjects.length < MIN_PROMPT_SUBJECTS && !subjects.some(isIdentifier)) return [];
    const found = await this.find(query, { kind: "conversation" });
    const strong = found.hits.slice(0, CANDIDATES).filter(({ strength }) => strength >= MIN_STRENGTH.passage);
    const hits = await this.ofOtherSessions(strong);
    const passages = await this.searcher.show(found, hits, PASSAGE_CHARS);
    const telling = passages.filter(
      (passage, at): passage is Passage =>
        passage !== undefined && isTelling(found, hits[at] as Hit, passage) && isOnTopic(found, passage),
    );
    return telling
      .slice(0, MAX_PASSAGES)
      .sort((a, b) => b.time - a.time)
      .map(hintOf)
      .filter((hint) => this.isNew(hint));
  }

  /** Search only proposes. An earlier failure counts if its output has the very same error line. */
  private async failuresLike(lines: readonly string[]): Promise<Hint[]> {
    for (const line of lines) {
      const signatures = signaturesOf(line);
      const ids = signatures.map((signature) => `error ${digestOf(signature)}`);
      if (ids.some((id) => this.asker.shown.has(id))) continue;
      const { hits, scope } = await this.find(signatures.at(-1) ?? "", {
        kind: "conversation",
        only: "failures",
      });
      const docs = (await this.ofOtherSessions(hits.slice(0, CANDIDATES))).map(({ doc }) => doc);
      const same = (await this.read(scope, docs)).flatMap((step, at) => {
        const error = lineWith(signatures, step.output ?? "");
        const doc = docs[at] as number;
        return error === undefined ? [] : [{ ...step, error, doc, fix: fixOf(scope, doc) }];
      });
      const failure = same.find(({ fix }) => fix) ?? same[0];
      if (!failure) continue;
      const { doc, fix } = failure;
      const { id, step } = scope.index.addressOf(doc);
      const sequel = await this.read(scope, fix ? [...fix.changes, fix.passed] : []);
      const lead = `Session ${dayOf(scope.index.timeOf(doc))} [${shortId(id)}]${byline(scope.index.entryOf(doc))}, step ${step}: `;
      const hint = { ids: [partId(id, "step", step), ...ids], lead, text: storyOf(failure, sequel) };
      return this.isNew(hint) ? [hint] : [];
    }
    return [];
  }

  private async read({ index }: SearchScope, docs: readonly number[]): Promise<StepWithRemark[]> {
    return docs.length === 0
      ? []
      : readStepsWithRemarks(
          this.db,
          this.asker.viewer.space,
          docs.map((doc) => index.addressOf(doc)),
        );
  }

  private find(query: string, filters: ScopeFilters): Promise<Ranked> {
    const { viewer, project, repos } = this.asker;
    return this.searcher.find(viewer, {
      query,
      filters: { ...filters, project_id: project, repos, exceptWeb: true },
    });
  }

  private async ofOtherSessions(hits: readonly Hit[]): Promise<readonly Hit[]> {
    const { viewer, repos, session } = this.asker;
    if (hits.length === 0 || session === undefined) return hits;
    const family = await familyOf(this.db, viewer, repos, session);
    return hits.filter(({ entry }) => !family.has(entry.id));
  }

  private isNew({ ids }: Hint): boolean {
    return !ids.some((id) => this.asker.shown.has(id));
  }
}

/** Quotation marks in a prompt are no request for a phrase. */
function asQuery(text: string): string {
  return clip(text, MAX_QUERY_CHARS).replace(/["“”]/g, " ");
}

function bearsOn(note: Note, { strength, competes }: Hit, asked: ReadonlySet<string>): boolean {
  const [own, named] = [subjectsOf(note.text), subjectsOf(note.key?.replace(/_/g, " ") ?? "")];
  const shared = commonCount(own, asked);
  const isNamed = named.size > 0 && commonCount(named, asked) === named.size;
  if (isNamed && (named.size > 1 || asked.size <= MIN_PROMPT_SUBJECTS)) return true;
  if (strength >= MIN_STRENGTH.note && (competes || shared > 1 || note.file)) return true;
  return shared > 1 && shared >= MIN_NOTE_SHARE * own.size;
}

/**
 * Whether it tells something: an old request does not, nor narration or a diff. A tool's message and a subagent's
 * report might, but may quote the web.
 */
function isTelling(
  { scope: { index } }: Ranked,
  { doc, competes }: Hit,
  { role, step, answer }: Passage,
): boolean {
  if (step) return step.kind !== "report" && step.kind !== "edit";
  if (role !== "user") return role === "assistant" && !index.has(doc, TRAIT.narrates);
  const states =
    TRAIT.corrects | TRAIT.takesStand | TRAIT.tellsChange | TRAIT.givesReason | TRAIT.firstPerson;
  return answer !== undefined || competes === true || (index.has(doc, states) && !index.has(doc, TRAIT.asks));
}

/**
 * Whether the words that it shares with the prompt belong to few sessions. "Push a draft PR" is rare among messages,
 * but every other session says it, so what one of them went on to do is no news.
 */
function isOnTopic({ scope, terms }: Ranked, { text }: Passage): boolean {
  const sessions = scope.entryCount + IMAGINED_SESSIONS;
  const held = new Set<string>();
  scan(text, ({ term, parts }) => {
    for (const each of [term, ...parts]) held.add(each);
  });
  const rarities = terms
    .filter(({ term }) => held.has(term))
    .map(({ term, postings }) => {
      const holders = new Set(Array.from(postings, (posting) => scope.index.entryNumberOf(docOf(posting))));
      return rarity(holders.size, sessions) * (isIdentifier(term) ? 2 : 1);
    });
  return rarities.reduce((sum, value) => sum + value, 0) >= MIN_RARE_WORDS * rarity(1, sessions);
}

/** A commit's hash, or a name made of several words. Nobody says one by chance, so it counts as two words. */
function isIdentifier(term: string): boolean {
  return /^(?=.*\d)(?=.*[a-f])[\da-f]{7,}$|^\w{16,}$/.test(term);
}

/** The error is known to the reader, so the room goes to what was said and done about it. */
function storyOf(
  { text, error, remark }: StepWithRemark & { error: string },
  sequel: readonly StepWithRemark[],
): string {
  const [changes, passed] = [sequel.slice(0, -1), sequel.at(-1)];
  const diffChars = Math.floor(STORY_CHARS.diffs / Math.max(1, changes.length));
  const change = (step: StepWithRemark): string =>
    step.kind === "edit"
      ? `Then edited ${inline(step.text, STORY_CHARS.command)}: ${inline(addedIn(step.output ?? ""), diffChars)}`
      : `Then ran: ${inline(step.text, STORY_CHARS.diffs)}`;
  return [
    `${inline(text, STORY_CHARS.command)} failed with: ${inline(error, STORY_CHARS.error)}`,
    remark && `The agent said: ${inline(remark, STORY_CHARS.remark)}`,
    ...changes.map(change),
    passed
      ? `Then passed: ${inline(passed.text, 2 * STORY_CHARS.command)}`
      : "It was not seen to pass soon after.",
  ]
    .filter(Boolean)
    .join("\n");
}

/** From the first line that a diff adds. */
function addedIn(diff: string): string {
  return diff.slice(Math.max(0, diff.search(/^\+/m)));
}

function hintOf({ id, place, step, time, role, text, answer, attribution = {} }: Passage): Hint {
  const where = step ? `step ${step.index}` : `message ${place}`;
  const who = step ? "" : role === "user" ? "the user: " : "the agent: ";
  return {
    ids: [step ? partId(id, "step", step.index) : partId(id, "message", place)],
    lead: `Session ${dayOf(time)} [${shortId(id)}]${byline(attribution)}, ${where}: ${who}`,
    text: answer ? `${text}\nAnswer: ${answer.text}` : text,
  };
}

function briefingOf(about: string, hints: readonly Hint[]): Briefing {
  if (hints.length === 0) return { text: "", ids: [] };
  const leads = hints.map(({ lead }) => `- ${lead}`);
  const room = MAX_HINT_CHARS - block(about, []).length - charsOf(leads);
  const shares = shareOut(
    room,
    hints.map(({ text }) => ({ wants: indented(text, room).length, weight: 1 })),
  );
  const lines = hints.map(({ text }, at) => leads[at] + indented(text, shares[at] ?? 0));
  return { text: block(about, lines), ids: hints.flatMap(({ ids }) => ids) };
}
