import type { Conventions, Value } from "../table/column.ts";
import { judgeDates } from "../table/dates.ts";
import type { Property } from "./front-matter.ts";
import { Ballots, Section, type VaultIndex, type Vote } from "./vault-index.ts";

type Order = NonNullable<Conventions["dateOrder"]>;

/** Dates such as 03/04/2026. A property is a column through all notes, and another note may show which comes first. */
export class LocalDates extends Ballots<Order | undefined> {
  /** For the properties that were voted on since `warn`: a date for each choice. */
  readonly #examples = new Map<string, Map<string, Value>>();

  constructor(
    index: VaultIndex,
    private readonly conventions: Conventions,
  ) {
    super(new Section(index, "date order"), (counts) => {
      const shown = counts.flatMap(([choice]) => (choice === "either" ? [] : (choice as Order)));
      return conventions.dateOrder ?? (shown.length === 1 ? shown[0] : undefined);
    });
  }

  /** What each of a note's dates says of the order of day and month. */
  votesOf(path: string, properties: readonly Property[]): Vote[] {
    return properties.flatMap(([name, texts]) =>
      texts.flatMap((text): Vote[] => {
        const { dmy, mdy } = this.readingsOf(text);
        if (dmy === mdy) return [];
        const choice = dmy && mdy ? "either" : dmy ? "dmy" : "mdy";
        const examples = this.#examples.get(name) ?? new Map<string, Value>();
        if (!examples.has(choice)) this.#examples.set(name, examples.set(choice, { where: path, text }));
        return [[name, choice]];
      }),
    );
  }

  /** Tells what is unclear in the dates that have come. */
  warn(warn: (message: string) => void): void {
    for (const [name, examples] of this.#examples) {
      const column = { name, values: [...examples.values()] };
      const { doubt, notice } = judgeDates(column, { dateOrder: this.outcomeOf(name) }) ?? {};
      if (doubt) warn(`${doubt} Until then, a date that is unclear is kept as text.`);
      if (notice) warn(notice);
    }
    this.#examples.clear();
  }

  /** A date in ISO 8601, and any other text as it is. */
  respell(name: string, text: string): string {
    const readings = this.readingsOf(text);
    const { dmy, mdy } = readings;
    if (!dmy || !mdy || dmy === mdy) return dmy ?? mdy ?? text;
    const order = this.outcomeOf(name);
    return (order && readings[order]) ?? text;
  }

  private readingsOf(text: string): Partial<Record<Order, string>> {
    // Unless the user speaks of dates, 1.2.10 is a version.
    const isVersion = !this.conventions.dateOrder && /^\d\d?[.-]\d\d?[.-]\d\d$/.test(text);
    if (isVersion || /^\d{4}-\d\d-\d\d$/.test(text) || !/\d\D+\d/.test(text)) return {};
    const read = (dateOrder: Order): string | undefined =>
      judgeDates({ name: "", values: [{ text, where: "" }] }, { dateOrder })?.respell?.(text);
    return { dmy: read("dmy"), mdy: read("mdy") };
  }
}
