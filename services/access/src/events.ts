import type { Fact } from "@shoal/contracts";
import type { Consent } from "@shoal/contracts/access/oauth";
import type { EventTypes } from "@shoal/event-store";

/** What a token may do. A limit that is absent does not apply. */
export interface TokenRights {
  scopes: string[];
  tools?: string[];
  expiresAt?: number;
  callsPerSecond?: number;
}

/** What a person's token will be allowed once they accept. */
export interface Invitation {
  person: string;
  hash: string;
  grant: TokenRights;
  expiresAt: number;
  invitedBy: string;
}

/** A token's stream is its id, and a person's is `person:<name>`. */
export type AccessEvent =
  | Fact<"SpaceCreated", object>
  | Fact<"TokenCreated", TokenRights & { name: string; hash: string; createdBy: string; person?: string }>
  | Fact<"TokenRevoked", object>
  /** It replaces the person's earlier invitation, and ends if the token that made it is revoked. */
  | Fact<"PersonInvited", Invitation>
  | Fact<"InvitationAccepted", { person: string }>
  | Fact<"PersonRemoved", { person: string }>
  | Fact<"OAuthSwitched", { enabled: boolean }>
  /** It follows the `TokenCreated` of its stream, and makes that token an OAuth grant. */
  | Fact<"GrantConsented", Consent>
  | Fact<"GrantRedeemed", { familyHash: string }>
  | Fact<"GrantRefreshed", { generation: number }>;

export const eventTypes: EventTypes<AccessEvent> = {
  SpaceCreated: {},
  TokenCreated: {},
  TokenRevoked: { outlastsRestore: true },
  PersonInvited: {},
  InvitationAccepted: { outlastsRestore: true },
  PersonRemoved: { outlastsRestore: true },
  OAuthSwitched: { outlastsRestore: true },
  GrantConsented: {},
  GrantRedeemed: {},
  GrantRefreshed: {},
};
