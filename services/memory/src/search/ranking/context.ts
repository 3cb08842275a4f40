import { countIn } from "../index/postings.ts";
import type { SearchScope } from "../index/scope.ts";
import { TRAIT } from "../index/traits.ts";
import { bitOf, type Survey } from "./survey.ts";
import { saturate, type Term } from "./terms.ts";
import { WEIGHTS } from "./weights.ts";

/** How many turns, each way, are a message's context. */
export const REACH = 2;

export interface Reading {
  /** BM25 of the document with what it borrows. */
  relevance: number;
  /** How often it holds each of the query's terms, with what it borrows. */
  counts: number[];
}

/**
 * Reads a document together with those around it: "the blue one" means little without its question, and an output
 * little without its command.
 */
export class ContextReader {
  constructor(
    private readonly scope: SearchScope,
    private readonly terms: readonly Term[],
    private readonly survey: Survey,
  ) {}

  read(doc: number): Reading {
    const { scope, terms } = this;
    const { index, averageLength } = scope;
    const { docs, label } = index.entryOf(doc);
    const counts: number[] = [];
    for (let at = 0; at < terms.length; at++) counts.push(0);
    this.lend(doc, 1, counts);
    if (label && label.doc !== doc) this.lend(label.doc, WEIGHTS.label, counts);

    let length = index.lengthOf(doc);
    let expected = averageLength;
    const fullLength = index.has(doc, TRAIT.corrects) ? WEIGHTS.correctedLength : WEIGHTS.neighbourLength;
    const place = index.placeOf(doc);
    const isOutput = index.has(doc, TRAIT.output);
    // The only neighbour of an output is its step, and a step has none.
    const last = isOutput
      ? -1
      : index.has(doc, TRAIT.step)
        ? -REACH - 1
        : Math.min(REACH, docs.length - 1 - place);
    for (let distance = isOutput ? -1 : -Math.min(REACH, place); distance <= last; distance++) {
      const neighbour = isOutput ? doc - 1 : (docs[place + distance] as number);
      if (distance === 0 || !scope.sees(neighbour)) continue;
      const full = isOutput ? WEIGHTS.ownStep : this.shareOf(neighbour, distance);
      const share = full * Math.min(1, fullLength / index.lengthOf(neighbour));
      this.lend(neighbour, share, counts);
      length += share * index.lengthOf(neighbour);
      expected += full * Math.min(averageLength, WEIGHTS.neighbourLength);
    }

    let relevance = 0;
    for (let at = 0; at < terms.length; at++)
      relevance += (terms[at] as Term).value * saturate(counts[at] as number, length / expected);
    return { relevance, counts };
  }

  private shareOf(neighbour: number, distance: number): number {
    if (distance === -1)
      return this.scope.index.has(neighbour, TRAIT.asks) ? WEIGHTS.previousQuestion : WEIGHTS.previous;
    return distance === 1 ? WEIGHTS.next : distance < 0 ? WEIGHTS.twoBefore : WEIGHTS.twoAfter;
  }

  private lend(doc: number, share: number, counts: number[]): void {
    const held = this.survey.termsHeldBy(doc);
    if (held === 0) return;
    for (let at = 0; at < counts.length; at++) {
      if (held & bitOf(at)) (counts[at] as number) += share * countIn((this.terms[at] as Term).postings, doc);
    }
  }
}

/** The share of the terms' values that a text with these counts holds. */
export function coverageOf(values: readonly number[], counts: readonly number[]): number {
  let held = 0;
  let total = Number.MIN_VALUE;
  for (let at = 0; at < values.length; at++) {
    total += values[at] as number;
    if (counts[at] !== 0) held += values[at] as number;
  }
  return held / total;
}
