import { wholeNumber } from "@shoal/event-store/log/tables";
import { boolean, index, primaryKey, text } from "drizzle-orm/pg-core";
import { schema } from "../schema.ts";

/** The OAuth side of a token that a consent made. It has the token's id, and goes when that is revoked. */
export const grants = schema.table(
  "oauth_grants",
  {
    space: text("space").notNull(),
    id: text("id").notNull(),
    /** The token that consented. Revoking it revokes the grant too. */
    consentingToken: text("consenting_token"),
    clientId: text("client_id").notNull(),
    clientName: text("client_name").notNull(),
    redirectUri: text("redirect_uri").notNull(),
    resource: text("resource").notNull(),
    codeHash: text("code_hash").notNull(),
    codeChallenge: text("code_challenge").notNull(),
    salt: text("salt").notNull(),
    familyHash: text("family_hash"),
    /** That of the newest refresh token, or 0 while the client has only the code. */
    generation: wholeNumber("generation").notNull(),
    /** When the code or that refresh token was handed out. */
    issuedAt: wholeNumber("issued_at").notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.space, table.id] }),
    index("oauth_grants_by_code").on(table.codeHash),
    index("oauth_grants_by_family").on(table.familyHash),
  ],
);

/** Only the owner's space has a row, and it holds for all spaces. */
export const settings = schema.table("oauth_settings", {
  space: text("space").primaryKey(),
  enabled: boolean("enabled").notNull(),
});
