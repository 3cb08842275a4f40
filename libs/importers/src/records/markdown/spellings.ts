import type { Property } from "./front-matter.ts";
import { Ballots, type Counts, Section, type VaultIndex, type Vote } from "./vault-index.ts";

/**
 * To Obsidian, `Rating` and `rating` are one property, while a query's keys heed case. So each property takes the
 * spelling that most notes use.
 */
export class Spellings extends Ballots<string | undefined> {
  constructor(index: VaultIndex) {
    super(new Section(index, "spelling"), commonest);
  }

  votesOf(properties: readonly Property[]): Vote[] {
    return [...new Set(properties.map(([name]) => name))].map((name) => [name.toLowerCase(), name]);
  }

  /** Under their usual names. One that is spelt in two ways has the values of both. */
  unified(properties: readonly Property[]): Property[] {
    const values = new Map<string, string[]>();
    for (const [name, texts] of properties) {
      const usual = this.outcomeOf(name.toLowerCase()) ?? name;
      values.set(usual, values.get(usual)?.concat(texts) ?? texts);
    }
    return [...values];
  }
}

/** Of two that are equally common, the one in lower case. */
function commonest(counts: Counts): string | undefined {
  return counts.toSorted(([a, ofA], [b, ofB]) => ofB - ofA || (a > b ? -1 : 1))[0]?.[0];
}
