import { defineCommand } from "@shoal/event-store";
import { loadStored } from "../catalogue/queries.ts";
import { type ById, decideErase, decideForget, decideRestore, type EraseOrder } from "./decide.ts";
import { loadErasable, loadSuccessor } from "./queries.ts";

export const forget = defineCommand({
  keys: ({ id }: ById) => [id],
  load: (tx, space, inputs) =>
    loadStored(
      tx,
      space,
      inputs.map(({ id }) => id),
    ),
  decide: decideForget,
});

export const restore = defineCommand({
  // Alone in its commit, since the key that it may clash on is not known until it is loaded.
  exclusive: true,
  keys: ({ id }: ById) => [id],
  async load(tx, space, inputs) {
    const found = await loadStored(
      tx,
      space,
      inputs.map(({ id }) => id),
    );
    return Promise.all(
      found.map(async (stored) => ({ stored, successor: await loadSuccessor(tx, space, stored) })),
    );
  },
  decide: decideRestore,
});

export const erase = defineCommand({
  background: true,
  keys: ({ ids }: EraseOrder) => ids,
  load: (tx, space, orders) => Promise.all(orders.map(({ ids }) => loadErasable(tx, space, ids))),
  decide: decideErase,
});
