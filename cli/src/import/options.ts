import { failure } from "@shoal/contracts/problem";
import type { RecordOptions } from "@shoal/importers/records/sources";
import type { ClientOptions } from "../commands/declare.ts";

export interface ImportOptions extends ClientOptions, RecordOptions {
  config?: string;
  local?: boolean;
  watch?: boolean;
  unwatch?: boolean;
  dryRun?: boolean;
  includeErased?: boolean;
}

export async function checkOptions({
  type,
  table,
  workspace,
  encoding,
  header,
  totals,
}: RecordOptions): Promise<void> {
  if ((type ?? table ?? workspace ?? encoding ?? header ?? totals) === undefined) return;
  const { label, writableWorkspace } = await import("@shoal/contracts/queries/records");
  const { normalizeEncoding } = await import("@exodus/bytes/encoding.js");
  const lacksType = !type && "Also say what its rows are, with --type";
  const faults = {
    "--type": label.optional().safeParse(type).error?.issues[0]?.message,
    "--workspace": writableWorkspace.optional().safeParse(workspace).error?.issues[0]?.message,
    "--table": table !== undefined && lacksType,
    [header ? "--header" : "--no-header"]: header !== undefined && lacksType,
    [totals ? "--totals" : "--no-totals"]: totals !== undefined && lacksType,
    "--encoding": encoding && !normalizeEncoding(encoding) && "Give a name such as windows-1252 or shift_jis",
  };
  for (const [option, fault] of Object.entries(faults))
    if (fault) throw failure("invalid", "invalid_option", `${option}: ${fault}.`);
}
