import { type Db, defineCommand } from "@shoal/event-store";
import { loadStored } from "../catalogue/queries.ts";
import type { Stored } from "../catalogue/rows.ts";
import { attributionOf } from "../catalogue/visibility.ts";
import { keysOf, replying } from "../saving/commands.ts";
import { loadCandidates } from "../saving/queries.ts";
import { decideEdit, decideRemember, type EditNote, type Remember } from "./decide.ts";

export const remember = defineCommand({
  keys: ({ draft, supersedes }: Remember) => [...keysOf(draft), ...supersedes],
  async load(tx, space, inputs) {
    const [candidates, replaced] = await Promise.all([
      loadCandidates(
        tx,
        space,
        inputs.map(({ draft }) => draft),
        { withSharedNotes: true },
      ),
      loadEach(
        tx,
        space,
        inputs.map(({ supersedes }) => supersedes),
      ),
    ]);
    return inputs.map((_, at) => ({ candidates: candidates[at] ?? [], replaced: replaced[at] ?? [] }));
  },
  decide: (state, input, now) =>
    replying(decideRemember(state, input, now), ({ id, outcome, written, retired, header }) => ({
      id,
      deduplicated: written === 0,
      superseded: (outcome === "updated" && written > 0) || retired.length > 0,
      retired,
      ...attributionOf(header),
    })),
});

export const edit = defineCommand({
  keys: ({ id, supersedes }: EditNote) => [id, ...supersedes],
  async load(tx, space, inputs) {
    const found = await loadEach(
      tx,
      space,
      inputs.map(({ id, supersedes }) => [id, ...supersedes]),
    );
    return found.map(([note, ...replaced]) => ({ note, replaced }));
  },
  decide: (state, input, now) =>
    replying(decideEdit(state, input, now), ({ id, events }) => ({ id, changed: events.length > 0 })),
});

async function loadEach(
  tx: Db,
  space: string,
  idLists: readonly (readonly string[])[],
): Promise<(Stored | undefined)[][]> {
  const all = idLists.flat();
  const found = all.length > 0 ? await loadStored(tx, space, all) : [];
  return idLists.map(({ length }) => found.splice(0, length));
}
