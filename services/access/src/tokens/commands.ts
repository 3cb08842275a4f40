import { type Db, defineCommand } from "@shoal/event-store";
import { grantsAllowedBy } from "../oauth/queries.ts";
import { findPerson } from "../people/queries.ts";
import { spaceExists } from "../spaces/queries.ts";
import {
  type CreateToken,
  decideCreate,
  decideRevoke,
  type Holdings,
  type Revocable,
  type RevokeToken,
} from "./decide.ts";
import { countTokens, findTokens, tokensOf } from "./queries.ts";

/** Changes of tokens and people are rare, and depend on all of a space's. With one key each runs alone, on one input. */
export const ONE_AT_A_TIME = ["tokens"];

export async function loadHoldings(tx: Db, space: string, name: string): Promise<Holdings> {
  const [exists, inSpace, held, person] = await Promise.all([
    spaceExists(tx, space),
    countTokens(tx, space),
    tokensOf(tx, space, name),
    findPerson(tx, space, name),
  ]);
  return { spaceExists: exists, inSpace, held, person };
}

export const createToken = defineCommand({
  keys: (_command: CreateToken) => ONE_AT_A_TIME,
  load: (tx, space, commands) => Promise.all(commands.map(({ person }) => loadHoldings(tx, space, person))),
  decide: decideCreate,
});

async function loadRevocable(tx: Db, space: string, nameOrId: string): Promise<Revocable[]> {
  const named = await findTokens(tx, space, nameOrId);
  return Promise.all(
    named.map(async (token) => ({ ...token, clients: await grantsAllowedBy(tx, space, token.id) })),
  );
}

export const revokeToken = defineCommand({
  keys: (_command: RevokeToken) => ONE_AT_A_TIME,
  load: (tx, space, commands) =>
    Promise.all(commands.map(({ nameOrId }) => loadRevocable(tx, space, nameOrId))),
  decide: decideRevoke,
});
