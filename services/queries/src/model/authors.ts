// Each person's records are theirs alone, and two people may use the same workspace and id. A space has one log, in
// which a person's events name their author and have streams of their own. In the read model each person has a
// partition, so a statement that is written for one space reads one person's rows, and needs no check of its own.
import type { Caller, Recorded } from "@shoal/contracts";
import type { Command } from "@shoal/event-store";
import type { QueriesEvent } from "../events.ts";
import { grouped } from "./grouped.ts";

/** A person's name, or nothing for the owner. */
export type Author = Caller["person"];

/** What the read model's column `space` holds. Neither name has a slash. */
export function partitionOf(space: string, author: Author): string {
  return author === undefined ? space : `${space}/${author}`;
}

/** No workspace's name is empty, so none of the owner's streams starts with a slash. */
export function streamOf(address: string, author: Author): string {
  return author === undefined ? address : `/${author}/${address}`;
}

export function byAuthor(events: readonly Recorded<QueriesEvent>[]): Map<Author, Recorded<QueriesEvent>[]> {
  return grouped(events, ({ data }) => data.author);
}

/** Runs a command within one person's records. Its `load` gets their partition for a space. */
export function authored<Input, State, Result>(
  command: Command<Input, State, QueriesEvent, Result>,
): Command<{ author: Author; input: Input }, State, QueriesEvent, Result> {
  return {
    ...command,
    keys: ({ input }) => command.keys(input),
    async load(tx, space, requests) {
      const states: State[] = [];
      const loads = [...grouped([...requests.entries()], ([, { author }]) => author)].map(
        async ([author, own]) => {
          const inputs = own.map(([, { input }]) => input);
          const loaded = await command.load(tx, partitionOf(space, author), inputs);
          for (const [at, [index]] of own.entries()) states[index] = loaded[at] as State;
        },
      );
      await Promise.all(loads);
      return states;
    },
    decide(state, { author, input }, now) {
      const decision = command.decide(state, input, now);
      if (author === undefined || "refused" in decision) return decision;
      const events = decision.events.map(
        ({ type, stream, data }) =>
          ({ type, stream: streamOf(stream, author), data: { author, ...data } }) as QueriesEvent,
      );
      return { events, result: decision.result };
    },
  };
}
