import { clip } from "@shoal/contracts";
import type { MessageKind } from "@shoal/contracts/memory/events";
import type { Step } from "@shoal/contracts/memory/steps";
import type { Db } from "@shoal/event-store";
import { type Attribution, attributionOf } from "../catalogue/visibility.ts";
import type { Content, HeaderContent, StepContent } from "./index/content.ts";
import type { SearchScope } from "./index/scope.ts";
import { TRAIT } from "./index/traits.ts";
import { readContent } from "./queries.ts";
import type { Hit, Ranking } from "./ranking/rank.ts";
import { answerTo, type Fix, fixOf } from "./sequels.ts";
import { onlyLooks, splitCommand } from "./text/commands.ts";
import { excerptOf, textAt, type Weights } from "./text/excerpt.ts";

/** The characters of text that a passage has on average. */
export const PASSAGE_CHARS = 500;
/** The room of one passage, as a share of the average. */
const ROOM = { least: 0.8, most: 1.2 };
/** About what a step's passage has besides its text and output. */
const STEP_FRAME_CHARS = 200;
/** Less of an answer, a diff or an output tells nothing. */
const MIN_PART_CHARS = 40;
/** Of a step's passage: what its first line, and each line of its fix, may take if there is more to show. */
const SHARE = { heading: 0.25, fixLine: 0.2, diff: 0.2 };

/** A hit, as a reader is shown it. */
export interface Passage {
  id: string;
  /** Of the message; of a step, that of the message before it. */
  place: number;
  /** When it was said or done, in epoch milliseconds. */
  time: number;
  /** "tool" for a step. */
  role: string;
  name?: string;
  kind?: MessageKind;
  step?: Pick<Step, "kind" | "outcome"> & { index: number };
  text: string;
  isCut: boolean;
  /** Of a question, if that is not among the passages itself. */
  answer?: { place: number; text: string };
  header: HeaderContent;
  attribution?: Attribution;
}

export interface Ranked extends Ranking {
  space: string;
  scope: SearchScope;
}

/** A passage for each hit, unless it has been forgotten since the ranking. Together they have at most `chars` for each. */
export async function passagesOf(
  db: Db,
  { space, scope, terms }: Ranked,
  hits: readonly Hit[],
  chars = PASSAGE_CHARS,
): Promise<(Passage | undefined)[]> {
  const { index } = scope;
  const shown = new Set(hits.map(({ doc }) => doc));
  const sequels = hits.map(({ doc }) => {
    const answer = answerTo(scope, doc);
    return { answer: answer === undefined || shown.has(answer) ? undefined : answer, fix: fixOf(scope, doc) };
  });
  const spans = new Map(
    hits.map(({ doc, matched, focus, passage }) => {
      const span = index.spanAround(doc, matched === doc ? focus : 0);
      return [doc, span && (passage ?? span)];
    }),
  );
  const others = sequels.flatMap(({ answer, fix }) =>
    [answer ?? [], fix?.changes ?? [], fix?.passed ?? []].flat(),
  );
  for (const doc of others) spans.set(doc, spans.get(doc) ?? index.spanAround(doc, 0));
  const stored = await readContent(db, space, index, [...shown, ...others], spans);
  const weights = new Map(terms.map(({ term, value }) => [term, value]));

  const write = (at: number, room: number): Passage | undefined => {
    const [{ doc, matched, entry, passage }, { answer, fix }] = [
      hits[at] as Hit,
      sequels[at] as (typeof sequels)[number],
    ];
    const found = stored.get(doc);
    if (!found) return undefined;
    const { header, message, step } = found;
    const [id, place, time] = [entry.id, index.placeOf(doc), index.timeOf(doc)];
    const attribution = attributionOf(entry);
    if (step) {
      const text = describeStep(
        index.has(doc, TRAIT.prose) ? { ...step, text: textAt(step.text, passage) } : step,
        weights,
        room,
        index.has(matched, TRAIT.output),
        fix && stepsOf(fix, stored),
      );
      const about = {
        index: index.addressOf(doc).step as number,
        kind: step.kind,
        outcome: step.outcome ?? undefined,
      };
      const isCut = !text.includes(step.text) || !text.includes(step.output ?? "");
      return {
        id,
        place: Math.max(0, place - 1),
        time,
        role: "tool",
        step: about,
        text,
        isCut,
        header,
        attribution,
      };
    }
    // Of a very long message, only its span was read.
    const part = spans.get(doc) || message.text.length <= room ? message.text : textAt(message.text, passage);
    const text = excerptOf(part, weights, room);
    const reply =
      answer === undefined || room - text.length < MIN_PART_CHARS ? undefined : stored.get(answer)?.message;
    return {
      id,
      place,
      time,
      role: message.role,
      name: message.name || undefined,
      kind: message.kind || undefined,
      text,
      isCut: text !== message.text || spans.get(doc) !== undefined,
      answer: reply && {
        place: index.placeOf(answer as number),
        text: excerptOf(reply.text, weights, room - text.length),
      },
      header,
      attribution,
    };
  };

  // The best hits are written first, and take what the later ones do not need, and a little of what they do.
  const reserved = hits.map(({ doc }) => {
    const { message, step } = stored.get(doc) ?? {};
    const need =
      message?.text.length ?? (step ? STEP_FRAME_CHARS + step.text.length + (step.output?.length ?? 0) : 0);
    return Math.min(need, chars * ROOM.least);
  });
  let spare = chars * hits.length - reserved.reduce((sum, each) => sum + each, 0);
  return reserved.map((own, at) => {
    const passage = write(at, Math.floor(Math.min(chars * ROOM.most, own + spare)));
    spare += own - (passage?.text.length ?? 0) - (passage?.answer?.text.length ?? 0);
    return passage;
  });
}

interface FixSteps {
  changes: StepContent[];
  passed?: StepContent;
}

function stepsOf({ changes, passed }: Fix, stored: ReadonlyMap<number, Content | undefined>): FixSteps {
  return {
    changes: changes.flatMap((doc) => stored.get(doc)?.step ?? []),
    passed: stored.get(passed)?.step,
  };
}

const HEADINGS: Record<Step["kind"], string> = {
  command: "$ ",
  edit: "Edited ",
  commit: "Commit ",
  branch: "Branch ",
  pull_request: "Pull request ",
  plan: "Plan: ",
  summary: "Summary: ",
  report: "Report: ",
};

/** A step in at most `chars`: what was done, then its output, then how a failure was mended. */
function describeStep(
  step: StepContent,
  weights: Weights,
  chars: number,
  isOutputMatch: boolean,
  fix?: FixSteps,
): string {
  const { kind, text, purpose, outcome, output, ref } = step;
  const sequel =
    fix && isOutputMatch ? describeFix(fix, chars) : fix ? describeFix({ ...fix, changes: [] }, chars) : "";
  const lead = HEADINGS[kind] + (ref && !text.includes(ref) ? `${clip(ref, Math.floor(chars / 4))} ` : "");
  const why =
    purpose && kind === "command" && !isOutputMatch ? `  # ${clip(purpose, Math.floor(chars / 5))}` : "";
  const result = outcome && outcome !== "ok" ? ` (${outcome})` : "";
  const frame = lead.length + why.length + result.length + sequel.length;
  const forOutput = isOutputMatch
    ? Math.min(output?.length ?? 0, chars * (1 - SHARE.heading) - frame) + 1
    : 0;
  const heading =
    lead + excerptOf(text, weights, Math.floor(chars - frame - Math.max(0, forOutput))) + why + result;
  const room = chars - heading.length - sequel.length - 1;
  const shown =
    output && room >= Math.min(output.length, MIN_PART_CHARS) ? `\n${excerptOf(output, weights, room)}` : "";
  return clip(heading + shown + sequel, chars);
}

function describeFix({ changes, passed }: FixSteps, chars: number): string {
  const line = (text: string, share: number): string => {
    const [whole, room] = [text.replace(/\s+/g, " "), Math.floor(chars * share)];
    return whole.length <= room ? whole : `${clip(whole, room - 1)}…`;
  };
  const first = changes.find(({ kind, text }) => kind === "edit" || !onlyLooks(text));
  const lines = [];
  if (first?.kind === "edit") {
    lines.push(
      line(`Then changed: ${[...new Set(changes.map(({ text }) => text))].join(", ")}`, SHARE.fixLine),
    );
    const changed = (first.output?.match(/^\+.*\w.*/m) ?? first.output?.match(/^-.*\w.*/m))?.[0];
    if (changed) lines.push(line(changed, SHARE.diff));
  } else if (first) lines.push(line(`Then ran: ${first.text}`, SHARE.fixLine));
  if (passed) lines.push(line(`Then passed: ${splitCommand(passed.text)[1].trim()}`, SHARE.fixLine));
  return lines.map((each) => `\n${each}`).join("");
}
