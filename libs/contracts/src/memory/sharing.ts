import { z } from "zod";
import { nonBlank, repo, visibility } from "./fields.ts";
import { BULK_TIMEOUT_MS } from "./limits.ts";
import { count } from "./replies.ts";

const wanted = visibility.default("shared").describe("`private` takes it back");
const dry_run = z.boolean().default(false).describe("Only count");

const tally = {
  changed: count.describe("How many were shared or taken back, or would be"),
  withheld: count.describe(
    "How many stay private, because their author chose that for them or for the session that they resume",
  ),
};

export const sharingDeclarations = {
  memory_share: {
    description:
      "Let everybody in the space read one of your conversations or notes, with its history and all that is added " +
      "to it later, or take it back.",
    kind: "write",
    input: z.strictObject({
      id: nonBlank(128).min(8, "must be an id, or at least its first 8 characters").toLowerCase(),
      visibility: wanted,
    }),
    output: z.object({
      id: z.string(),
      visibility,
      changed: z.boolean(),
      copies: z
        .array(z.string())
        .optional()
        .describe("Conversations, such as resumed copies, that still share some of its lines"),
    }),
  },
  memory_share_repo: {
    description: "Share all of your sessions of a repository, past and future, or take them all back.",
    kind: "write",
    timeoutMs: BULK_TIMEOUT_MS,
    input: z.strictObject({ repo, visibility: wanted, dry_run }),
    output: z.object({ repo: z.string(), ...tally }),
  },
  memory_share_notes: {
    description:
      "Share the current notes that you have about a repository, or take them all back. Notes that follow a file " +
      "are shared one by one.",
    kind: "write",
    timeoutMs: BULK_TIMEOUT_MS,
    input: z.strictObject({
      repo: repo.optional().describe("Default: every repository"),
      visibility: wanted,
      dry_run,
    }),
    output: z.object(tally),
  },
  memory_shared_repos: {
    description: "List the repositories whose sessions you share.",
    kind: "read",
    input: z.object({}),
    output: z.object({
      repos: z.array(z.string()),
      in_team: z.literal(true).optional().describe("Set unless you work alone in this space"),
      may_change_others: z.literal(true).optional().describe("Set if you may change what others have shared"),
    }),
  },
} as const;
