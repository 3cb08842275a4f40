import { z } from "zod";
import { INVITATION_PATH } from "../console.ts";
import { erasePerson } from "../person-erasure.ts";
import { newToken, personName, scopes, space, time, tokenName } from "./fields.ts";

const DAY_SECONDS = 24 * 3600;

export const peopleDeclarations = {
  access_person_invite: {
    description:
      "Make a one-time code with which a person signs in. It replaces their earlier one. An admin invites a new person, and people invite themselves to sign in on another machine.",
    kind: "write",
    scope: "tokens",
    input: z.strictObject({
      name: personName,
      space,
      scopes: scopes.optional().describe("Default: those of Shoal's own services, and tokens"),
      expires_in_seconds: z
        .int()
        .min(1)
        .max(30 * DAY_SECONDS)
        .default(7 * DAY_SECONDS),
      again: z
        .boolean()
        .default(false)
        .describe("For the owner: this is the person who has or had the name, and gets all that it holds"),
    }),
    output: z.object({
      name: z.string(),
      space: z.string(),
      scopes: z.array(z.string()),
      code: z.string(),
      expires_at: time,
    }),
  },
  access_person_list: {
    description: "List a space's people by name. The owner is not among them.",
    kind: "read",
    scope: "admin",
    input: z.strictObject({ space }),
    output: z.object({
      people: z.array(
        z.object({
          name: z.string(),
          state: z.enum(["invited", "active", "removed"]),
          admin: z.boolean().describe("One of their tokens, or their invitation, has the scope admin"),
          tokens: z.number(),
          added_at: time,
          added_by: z.string(),
          invited_until: time.optional().describe("When their unused invitation expires, or expired"),
          last_call_at: time.optional(),
        }),
      ),
    }),
  },
  access_person_remove: {
    description:
      "End all of a person's tokens, sessions and invitations, and the rights that their hosted agents borrowed. What they stored stays as private or shared as it was.",
    kind: "write",
    scope: "admin",
    input: z.strictObject({ name: personName, space }),
    output: z.object({ name: z.string(), revoked: z.number() }),
  },
  access_person_erase: {
    description:
      "As the owner, destroy for good all that a removed person stored. What they wrote on the task board, or sent to others, stays. If it is cut off, call it again.",
    kind: "write",
    scope: "admin",
    timeoutMs: erasePerson.timeoutMs,
    input: z.strictObject({
      name: personName,
      space,
      keep_shared: z.boolean().default(false).describe("Spare the conversations and notes that they shared"),
      dry_run: z.boolean().default(false).describe("Only count"),
    }),
    output: z.object({
      memory: z.number().describe("Conversations and notes"),
      queries: z.number().describe("Records"),
      models: z.number().describe("Chains of thought, mental models and their tags"),
      swarm: z.number().describe("Members and their held calls"),
    }),
  },
  access_has_people: {
    description:
      "Whether anybody, or the one named, has ever joined this space as a person. Once true, it stays so.",
    kind: "read",
    scope: "internal",
    timeoutMs: 10_000,
    input: z.object({ name: z.string().optional() }),
    output: z.object({ has_people: z.boolean() }),
  },
  access_invitation_accept: {
    description: "Trade an invitation, known by its code's hash, for the person's token.",
    kind: "write",
    scope: "internal",
    input: z.object({ hash: z.string(), name: tokenName }),
    output: newToken,
  },
} as const;

/** The gateway's route for one who has a code and no token yet. */
export const acceptInvitation = {
  method: "post",
  path: INVITATION_PATH,
  description: "Trade an invitation's code for the person's token, once. It needs no token.",
  input: z.strictObject({
    code: z.string().trim().max(200),
    name: tokenName.default("sign-in").describe("For the token, such as the machine's name"),
  }),
  output: newToken,
} as const;
