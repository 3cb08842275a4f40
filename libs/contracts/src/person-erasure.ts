import { z } from "zod";

/** Each service that stores people's things declares this as `<service>_erase_person`, for `access_person_erase`. */
export const erasePerson = {
  description: "Destroy what this service holds of a removed person's.",
  kind: "write",
  scope: "internal",
  timeoutMs: 60 * 60_000,
  input: z.object({ name: z.string(), keep_shared: z.boolean(), dry_run: z.boolean() }),
  output: z.object({ count: z.number() }),
} as const;
