import type { Consent } from "@shoal/contracts/access/oauth";
import { DAY_MS } from "@shoal/contracts/time";
import type { Decision } from "@shoal/event-store";
import type { AccessEvent } from "../events.ts";
import { type CreateToken, decideCreate, type Holdings } from "../tokens/decide.ts";

export const CODE_LIFE_MS = 5 * 60_000;
export const IDLE_LIFE_MS = 90 * DAY_MS;
/** Clients refresh once for each call that they have in flight, and again if a reply is lost. */
export const RETRY_WINDOW_MS = 60_000;

/** The newest secret of a grant: its code in generation 0, and after that a refresh token. */
export interface Rotation {
  generation: number;
  issuedAt: number;
}

type Issued = Decision<AccessEvent, { generation?: number }>;

export function lapsesAt({ generation, issuedAt }: Rotation): number {
  return issuedAt + (generation === 0 ? CODE_LIFE_MS : IDLE_LIFE_MS);
}

/** A grant is made by the rules for any token, so it gets nothing beyond what the one who consents has. */
export function decideConsent(
  holdings: Holdings,
  { token, consent }: { token: CreateToken; consent: Consent },
  now: number,
): Decision<AccessEvent, Record<string, never>> {
  const created = decideCreate(holdings, token, now);
  if ("refused" in created) return created;
  return {
    events: [...created.events, { type: "GrantConsented", stream: token.id, data: consent }],
    result: {},
  };
}

export function decideRedeem(
  rotation: Rotation | undefined,
  { id, familyHash }: { id: string; familyHash: string },
  now: number,
): Issued {
  if (rotation?.generation !== 0 || lapsesAt(rotation) <= now) return end(rotation, id);
  return { events: [{ type: "GrantRedeemed", stream: id, data: { familyHash } }], result: { generation: 1 } };
}

/** The gateway has checked that the token of this generation is genuine. */
export function decideRefresh(
  rotation: Rotation | undefined,
  { id, generation: presented }: { id: string; generation: number },
  now: number,
): Issued {
  if (!rotation || lapsesAt(rotation) <= now) return end(rotation, id);
  // A token is ahead of the log if a backup has been restored since it was handed out.
  if (presented >= rotation.generation) {
    const next = { generation: presented + 1 };
    return { events: [{ type: "GrantRefreshed", stream: id, data: next }], result: next };
  }
  const isRetry = presented === rotation.generation - 1 && now < rotation.issuedAt + RETRY_WINDOW_MS;
  // Otherwise two parties hold the grant, and there is no telling which is the thief.
  return isRetry ? { events: [], result: { generation: rotation.generation } } : end(rotation, id);
}

export function decideLapse(rotation: Rotation | undefined, { id }: { id: string }, now: number): Issued {
  return rotation && now < lapsesAt(rotation) ? { events: [], result: {} } : end(rotation, id);
}

function end(rotation: Rotation | undefined, id: string): Issued {
  return { events: rotation ? [{ type: "TokenRevoked", stream: id, data: {} }] : [], result: {} };
}
