import { z } from "zod";
import { isGrantable, SCOPE_CHOICES } from "./scopes.ts";

export const spaceName = z
  .string()
  .regex(
    /^[A-Za-z0-9][\w-]{0,63}$/,
    "use up to 64 letters, digits, - and _, starting with a letter or digit",
  );
export const space = spaceName
  .optional()
  .describe("Default: the caller's own. Only the owner may name another.");

export const tokenName = z
  .string()
  .trim()
  .normalize()
  .regex(/^\P{Cc}{1,100}$/u, "use 1 to 100 characters, on one line");

/** Folded to lower case, so that Ana and ana cannot be two people. */
export const personName = z
  .string()
  .trim()
  .normalize("NFKC")
  .toLowerCase()
  .regex(
    /^[\p{L}\p{N}][\p{L}\p{M}\p{N}._@-]{0,63}$/u,
    "use up to 64 letters, digits and . _ @ -, starting with a letter or digit, such as ana or ana.silva",
  );

export const scopes = z
  .array(z.string().refine(isGrantable, `choose from ${SCOPE_CHOICES}`))
  .min(1)
  .max(100);

export const time = z.iso.datetime();

export const token = z.object({
  id: z.string(),
  name: z.string(),
  space: z.string(),
  person: z.string().optional(),
  scopes: z.array(z.string()),
  tools: z.array(z.string()).optional(),
  expires_at: time.optional(),
  calls_per_second: z.number().optional(),
});
export type TokenSummary = z.output<typeof token>;

export const newToken = token.extend({ token: z.string() });
