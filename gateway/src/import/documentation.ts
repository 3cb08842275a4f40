import { UPLOAD_PATH } from "@shoal/contracts/upload";
import type { DocumentedRoute } from "@shoal/service/http/openapi";
import { z } from "zod";

const MAX_NAME_BYTES = 255;

export const uploadQuery = z.strictObject({
  name: z
    .string()
    // The file is stored under this name, which must not lead out of its folder, nor hide it.
    .overwrite((name) => name.replace(/[/\\:*?"<>|\p{Cc}]/gu, "-").replace(/^\.+/, ""))
    .refine(
      (name) => name !== "" && Buffer.byteLength(name) <= MAX_NAME_BYTES,
      `must be a file's name, of at most ${MAX_NAME_BYTES} bytes`,
    ),
  modified: z.iso.datetime().optional(),
  type: z.string().optional(),
  table: z.string().optional(),
  workspace: z.string().optional(),
  encoding: z.string().optional(),
  header: z.stringbool().optional(),
  totals: z.stringbool().optional(),
  dateOrder: z.enum(["dmy", "mdy"]).optional(),
  decimal: z.enum(["point", "comma"]).optional(),
});

const count = z.number();

export const uploadDocumentation: DocumentedRoute = {
  method: "post",
  path: UPLOAD_PATH,
  description:
    "Import the file that is the body, as shoal import does. The query has its `name`, and may have the time when it " +
    "was `modified` and that command's `type`, `table`, `workspace`, `encoding`, `header`, `totals`, `dateOrder` and `decimal`. Server-sent " +
    "events tell the progress, and the last has `warnings`. Scope: memory:write or queries:write, as the file needs.",
  output: z.object({
    share: z.number().describe("How much of the file has been read, from 0 to 1"),
    added: count,
    updated: count,
    unchanged: count,
    skipped: count,
    deleted: count,
    masked: count,
    warnings: z.array(z.string()).optional(),
    problem: z.object({ kind: z.string(), code: z.string(), message: z.string() }).optional(),
  }),
  mediaType: "text/event-stream",
};
