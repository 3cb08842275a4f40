import { defineCommand } from "@shoal/event-store";
import { loadStored } from "../catalogue/queries.ts";
import {
  type ChooseRepoSharing,
  decideRepoSharing,
  decideShare,
  decideShareMany,
  type Share,
  type ShareMany,
} from "./decide.ts";
import { readReposSharedBy } from "./queries.ts";

export const share = defineCommand({
  keys: ({ id }: Share) => [id],
  load: (tx, space, inputs) =>
    loadStored(
      tx,
      space,
      inputs.map(({ id }) => id),
    ),
  decide: decideShare,
});

export const shareMany = defineCommand({
  background: true,
  keys: ({ ids }: ShareMany) => ids,
  load: (tx, space, inputs) => Promise.all(inputs.map(({ ids }) => loadStored(tx, space, ids))),
  decide: decideShareMany,
});

export const chooseRepoSharing = defineCommand({
  // A session that is saved in the same commit would be decided on the choice before.
  exclusive: true,
  keys: ({ repos }: ChooseRepoSharing) => repos,
  load: (tx, space, inputs) => Promise.all(inputs.map(({ person }) => readReposSharedBy(tx, space, person))),
  decide: decideRepoSharing,
});
