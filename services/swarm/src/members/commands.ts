import { refuse } from "@shoal/contracts";
import type { MysisSettings, Sender, SwarmEvent, WriterScopes } from "@shoal/contracts/swarm/events";
import { type Command, type Db, defineCommand } from "@shoal/event-store";
import { fact } from "../events.ts";
import { claimsOf, taskExists } from "../tasks/queries.ts";
import type { Budgets } from "./budget.ts";
import { refuseUnlessCovered } from "./clearance.ts";
import { isCommander } from "./commanders.ts";
import {
  type Deletion,
  decideConfigure,
  decideCreate,
  decideDelete,
  decideErase,
  decideJoin,
  decideLeave,
  decideRenew,
  decideSeen,
  decideStart,
  decideStop,
  guestOf,
  type Holder,
  ifMysis,
  type Joined,
  type NewMember,
  type Operator,
  refuseUnlessOperator,
  type Vacancy,
} from "./decide.ts";
import { guestIdOf, type Member } from "./member.ts";
import { holdersOfName, membersById, membersNamed, roster, spenders, spentBySwarm } from "./queries.ts";

interface Reference {
  mysis: string;
}

interface Order extends Reference {
  scopes: WriterScopes;
}

/** Names and places must be unique, so these commands share a key. A batch thus holds one, and loads one roster. */
export const byRoster = {
  keys: (): string[] => ["roster"],
  load: async (tx: Db, space: string): Promise<Member[][]> => [await roster(tx, space)],
};

/** For a command on the one member that its input names. */
export function byReference<Input extends Reference>(): Pick<
  Command<Input, Member | undefined, SwarmEvent, unknown>,
  "keys" | "load"
> {
  return {
    keys: ({ mysis }) => [`member ${mysis}`],
    load: (tx, space, inputs) =>
      membersNamed(
        tx,
        space,
        inputs.map(({ mysis }) => mysis),
      ),
  };
}

function vacancies(tx: Db, space: string, inputs: readonly { name: string }[]): Promise<Vacancy[]> {
  return Promise.all(
    inputs.map(async ({ name }) => {
      const [present, namesakes] = await Promise.all([roster(tx, space), holdersOfName(tx, space, name)]);
      return { roster: present, namesakes };
    }),
  );
}

export const create = defineCommand<NewMember & { settings: MysisSettings }, Vacancy, SwarmEvent, Sender>({
  keys: byRoster.keys,
  load: vacancies,
  decide: decideCreate,
});

export const renew = defineCommand({
  keys: byRoster.keys,
  load: async (tx, space) => [await spenders(tx, space)],
  decide: decideRenew,
});

export const join = defineCommand<
  NewMember & { tokenId: string; person?: string },
  Vacancy,
  SwarmEvent,
  Joined
>({
  keys: byRoster.keys,
  load: vacancies,
  decide: decideJoin,
});

export const see = defineCommand({
  keys: byRoster.keys,
  load: (tx, space, inputs: readonly Omit<NewMember, "name">[]) =>
    Promise.all(
      inputs.map(async ({ id }) => ({
        roster: await roster(tx, space),
        member: (await membersById(tx, space, [id]))[0],
      })),
    ),
  decide: decideSeen,
});

export const admitGuest = defineCommand({
  keys: byRoster.keys,
  load: (tx, space, inputs: readonly { tokenId: string; name: string; person?: string }[]) =>
    Promise.all(
      inputs.map(async ({ tokenId, name }) => ({
        known: (await membersById(tx, space, [guestIdOf(tokenId)]))[0],
        namesakes: await holdersOfName(tx, space, name),
      })),
    ),
  decide({ known, namesakes }, { tokenId, name, person }) {
    if (known?.state === "guest") return { events: [], result: { id: known.id, name: known.name } };
    const guest = guestOf(tokenId, name, namesakes);
    return { events: [fact("GuestArrived", guest.id, { name: guest.name, person })], result: guest };
  },
});

async function holdersNamed(tx: Db, space: string, references: readonly string[]): Promise<Holder[]> {
  const found = await membersNamed(tx, space, references);
  return Promise.all(
    found.map(async (member) => ({ member, claims: member ? await claimsOf(tx, space, member.id) : [] })),
  );
}

// A command that ends a member commits alone, so that no claim of the member's slips in beside it.
export const leave = defineCommand({
  keys: ({ id }: { id: string; silentSince: number }) => [`member ${id}`],
  load: (tx, space, inputs) =>
    holdersNamed(
      tx,
      space,
      inputs.map(({ id }) => id),
    ),
  decide: (holder, { silentSince }) => decideLeave(holder, silentSince),
  exclusive: true,
});

export const configure = defineCommand({
  ...byReference<Order & { changes: Partial<MysisSettings> }>(),
  decide: (member, { mysis, scopes, changes }) =>
    ifMysis(member, mysis, (found) => refuseUnlessCovered(found, scopes) ?? decideConfigure(found, changes)),
});

export const start = defineCommand({
  keys: byReference<Order & { budgets: Budgets }>().keys,
  async load(tx, space, inputs) {
    const [found, spent] = await Promise.all([
      byReference().load(tx, space, inputs),
      spentBySwarm(tx, space),
    ]);
    return found.map((member) => ({ member, spent }));
  },
  decide: ({ member, spent }, { mysis, scopes, budgets }) =>
    ifMysis(
      member,
      mysis,
      (found) => refuseUnlessCovered(found, scopes) ?? decideStart(found, spent, budgets),
    ),
});

export const stop = defineCommand({
  ...byReference<Reference & Operator>(),
  decide: (member, input) =>
    ifMysis(member, input.mysis, (found) => refuseUnlessOperator(found, input) ?? decideStop(found)),
});

export const remove = defineCommand({
  keys: byReference<Deletion>().keys,
  load: (tx, space, inputs) =>
    holdersNamed(
      tx,
      space,
      inputs.map(({ mysis }) => mysis),
    ),
  decide: decideDelete,
  exclusive: true,
});

/** Takes an id only, since several members may have had one name. */
export const erase = defineCommand({
  keys: (id: string) => [`member ${id}`],
  async load(tx, space, ids) {
    const found = await membersById(tx, space, ids);
    return Promise.all(
      ids.map(async (id, index) => ({
        member: found[index],
        claims: found[index] ? await claimsOf(tx, space, id) : [],
        exists: isCommander(id) || !!found[index] || (await taskExists(tx, space, id)),
      })),
    );
  },
  decide: ({ exists, ...holder }, id) =>
    exists ? decideErase(holder, id) : refuse("not_found", "not_found", `No mysis or task has the id ${id}.`),
  background: true,
});
