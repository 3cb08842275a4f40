import type { Client } from "@shoal/contracts/client";
import { ShoalError } from "@shoal/contracts/problem";
import type { Reply } from "@shoal/contracts/queries/operations";
import { localNow } from "@shoal/contracts/time";
import { connect } from "../client/connect.ts";
import { print, printable } from "../terminal/output.ts";
import { FORMATTERS } from "./formats.ts";
import type { QueryOptions } from "./options.ts";

const ROWS_PER_PAGE = 1000;

type Page = Reply<"query">;

export async function runQuery(text: string, options: QueryOptions): Promise<void> {
  const call = await connect(options);
  const page = await fetchRows(call, text, options).catch((error) => {
    throw withCaret(error, text);
  });
  if (options.json) return print(page, options, String);

  process.stdout.write(FORMATTERS[options.format](page));
  for (const warning of page.warnings ?? []) console.error(printable(warning));
  if (page.hasMore) console.error(`${page.count} of ${page.total} records. --all prints the rest.`);
  else if (page.count === 0 && options.format === "table") console.error("No records match.");
}

/** A page may end before its limit. Those that follow see the same moment as the first. */
async function fetchRows(call: Client, text: string, options: QueryOptions): Promise<Page> {
  const { workspace, subtags: includeSubtags, asOf, all, limit = all ? ROWS_PER_PAGE : undefined } = options;
  const now = localNow();
  const needsIds = options.format === "ids" || options.format === "minimal";
  const request = { workspace, includeSubtags, now };
  const first = await call("query", { ...request, text, limit, asOf });
  const { offset } = first.query;
  const wanted = all ? Infinity : first.query.limit;
  // Those formats choose their own columns.
  const choosesAgain = needsIds && first.query.select !== undefined;
  const results = choosesAgain ? [] : first.results;
  let hasMore = choosesAgain || first.hasMore;
  while (hasMore && results.length < wanted) {
    // A later clause overrules an earlier one.
    const paging = `limit ${Math.min(ROWS_PER_PAGE, wanted - results.length)} offset ${offset + results.length}`;
    const next = await call("query", {
      ...request,
      text: `${text} ${paging}${choosesAgain ? " select id, name" : ""}`,
      asOf: first.position,
    });
    results.push(...next.results);
    hasMore = next.hasMore;
  }
  return { ...first, results, count: results.length, hasMore };
}

/** Shows where in the text a syntax error is. */
function withCaret(error: unknown, text: string): unknown {
  const position = error instanceof ShoalError && error.problem.details?.position;
  if (typeof position !== "number") return error;
  const { problem } = error as ShoalError;
  const lines = [problem.message, text.replace(/\s/g, " "), `${" ".repeat(position)}^`];
  return new ShoalError({ ...problem, message: lines.join("\n  ") });
}
