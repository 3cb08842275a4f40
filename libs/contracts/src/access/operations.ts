import { z } from "zod";
import { defineOperations } from "../operation.ts";
import { newToken, personName, scopes, space, spaceName, time, token, tokenName } from "./fields.ts";
import { oauthDeclarations } from "./oauth.ts";
import { peopleDeclarations } from "./people.ts";

const TEN_YEARS_SECONDS = 10 * 366 * 24 * 3600;
/** Every request with a stored token may wait for these, so a stuck service must show soon. */
const LOOKUP_TIMEOUT_MS = 10_000;

const nothing = z.object({});
const revoked = token.pick({ id: true, name: true, person: true }).extend({
  clients: z.array(z.string()).optional().describe("The OAuth grants that it allowed, which ended with it"),
});

export const tally = z.object({
  id: z.string().max(200),
  space: z.string().max(200),
  tokenId: z.string().max(200),
  tokenName: z.string(),
  person: z.string().nullish(),
  call: z.string(),
  hour: z.int(),
  calls: z.int(),
  failed: z.int(),
  firstAt: z.int(),
  lastAt: z.int(),
});
/** How often one token made one kind of call on one gateway, in the hour that starts at `hour`. */
export type AuditTally = z.output<typeof tally>;
const tallies = z.object({ tallies: z.array(tally) });

// Strict inputs: a misspelt `scopes` or `space` must not fall back on a wider default.
export const accessOperations = defineOperations("access", {
  ...peopleDeclarations,
  ...oauthDeclarations,
  access_whoami: {
    description: "Describe the calling token.",
    kind: "read",
    scope: "any",
    input: nothing,
    output: token,
  },
  access_token_create: {
    description:
      "Make a token, and its space if that is new. Only this reply shows the token. It gets no scope, life or rate beyond its creator's.",
    kind: "write",
    scope: "tokens",
    input: z.strictObject({
      name: tokenName.describe("Unique among its person's tokens"),
      space,
      person: personName
        .optional()
        .describe(
          "Whose it is. Default: the caller's person. An admin may name a new person, and the owner anyone",
        ),
      scopes: scopes
        .optional()
        .describe("Default: the caller's, without admin and tokens. For another person: as in an invitation"),
      tools: z
        .array(
          z.string().regex(/^([\w-]{1,64}|[^/]{1,100}\/\*)$/, "give a tool's listed name, or <toolset>/*"),
        )
        .min(1)
        .max(100)
        .optional()
        .describe(
          "Limits the token to these MCP tools, within its scopes. <toolset>/* is a whole toolset or server",
        ),
      expires_in_seconds: z.number().int().min(1).max(TEN_YEARS_SECONDS).optional(),
      calls_per_second: z.number().int().min(1).max(1_000_000).optional(),
    }),
    output: newToken,
  },
  access_token_list: {
    description:
      "List the caller's own tokens, or for an admin the space's, without their secrets. Revoked ones are left out.",
    kind: "read",
    scope: "tokens",
    input: z.strictObject({ space }),
    output: z.object({
      tokens: z.array(
        token.extend({ created_at: time, created_by: z.string(), last_call_at: time.optional() }),
      ),
    }),
  },
  access_token_revoke: {
    description:
      "Revoke one of the caller's own tokens, or for an admin anyone's. Within a second every gateway refuses it and ends its open streams.",
    kind: "write",
    scope: "tokens",
    input: z.strictObject({
      name: tokenName.describe("The token's name or id"),
      space,
      person: personName.optional().describe("Whose, if several people have a token of that name"),
    }),
    output: revoked,
  },
  access_token_retire: {
    description: "Revoke the calling token itself.",
    kind: "write",
    scope: "any",
    input: z.strictObject({}),
    output: revoked,
  },
  access_space_create: {
    description: "Make a space: a tenant whose data no other space's tokens can reach.",
    kind: "write",
    scope: "owner",
    input: z.strictObject({ name: spaceName }),
    output: z.object({ name: z.string(), created: z.boolean() }),
  },
  access_space_list: {
    description: "List the spaces.",
    kind: "read",
    scope: "owner",
    input: nothing,
    output: z.object({ spaces: z.array(z.object({ name: z.string(), tokens: z.number() })) }),
  },
  access_audit: {
    description: "Who called what, counted by the hour, newest first. It lags by about a second.",
    kind: "read",
    scope: "admin",
    input: z.strictObject({
      space,
      token: tokenName.optional().describe("Only the calls of the token with this name or id"),
      limit: z.number().int().min(1).max(5000).default(50),
      offset: z.number().int().min(0).default(0),
    }),
    output: z.object({
      entries: z.array(
        z.object({
          token: z.string(),
          token_id: z.string(),
          person: z.string().optional(),
          call: z.string(),
          calls: z.number(),
          failed: z.number(),
          first_at: time,
          last_at: time,
        }),
      ),
      next_offset: z.number().optional(),
    }),
  },
  access_backup_trail: {
    description: "Read part of every space's audit trail, for `shoal backup`. It ends with an empty page.",
    kind: "read",
    scope: "owner",
    input: z.object({ after: z.string().default("").describe("The last id of the page before") }),
    output: tallies,
  },
  access_restore_trail: {
    description: "Add part of a backup's audit trail, for `shoal restore`. Sending it twice changes nothing.",
    kind: "write",
    scope: "owner",
    input: tallies,
    output: nothing,
  },
  access_lookup: {
    description: "Find the token that has a hash, and the position of its space's log at that moment.",
    kind: "read",
    scope: "internal",
    timeoutMs: LOOKUP_TIMEOUT_MS,
    input: z.object({ hash: z.string() }),
    output: z.object({
      found: z
        .object({
          position: z.number(),
          caller: z.object({
            space: z.string(),
            tokenId: z.string(),
            name: z.string(),
            person: z.string().optional(),
            scopes: z.array(z.string()),
            tools: z.array(z.string()).optional(),
            expiresAt: z.number().optional(),
            callsPerSecond: z.number().optional(),
          }),
        })
        .optional(),
    }),
  },
  access_head: {
    description: "The position of this space's log. While it stands still, no token has been revoked.",
    kind: "read",
    scope: "internal",
    timeoutMs: LOOKUP_TIMEOUT_MS,
    input: nothing,
    output: z.object({ position: z.number() }),
  },
  access_link_put: {
    description: "Keep a console's sign-in link until it is taken or expires.",
    kind: "write",
    scope: "internal",
    input: z.object({ hash: z.string(), sealed: z.string(), expiresAt: z.number() }),
    output: nothing,
  },
  access_link_take: {
    description: "Give a sign-in link to the first who asks for it, and to nobody after.",
    kind: "write",
    scope: "internal",
    input: z.object({ hash: z.string() }),
    output: z.object({ sealed: z.string().optional() }),
  },
  access_link_read: {
    description: "Read a console's session, and leave it there.",
    kind: "read",
    scope: "internal",
    timeoutMs: LOOKUP_TIMEOUT_MS,
    input: z.object({ hash: z.string() }),
    output: z.object({ sealed: z.string().optional() }),
  },
  access_record: {
    description: "Store a gateway's running totals of calls. Sending them twice changes nothing.",
    kind: "write",
    scope: "internal",
    timeoutMs: LOOKUP_TIMEOUT_MS,
    input: tallies,
    output: nothing,
  },
});
