import { existsSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { clip } from "@shoal/contracts/text";
import { connect } from "../client/connect.ts";
import { repoOf } from "../repo.ts";
import { oneLine, print, printable } from "../terminal/output.ts";
import { dayOf, tableOf } from "./header.ts";
import { type AuthorOptions, authorFiltersOf, type SelectionOptions, selectionOf } from "./selection.ts";

const SHORT_ID_CHARS = 8;
const LABEL_CHARS = 60;

interface BlameOptions extends SelectionOptions, AuthorOptions {
  branch?: string;
  tag?: string[];
  project?: string;
  limit?: number;
  cursor?: string;
}

/** Lists the sessions that changed a file. A path that exists in a checkout means that file of that repository. */
export async function blame(path: string, options: BlameOptions): Promise<void> {
  const call = await connect(options);
  const checkout = existsSync(path) ? checkoutOf(resolve(path)) : undefined;
  const selection = selectionOf(options);
  const { branch, tag: tags, project: project_id, limit, cursor } = options;
  const file = checkout ? relative(checkout, resolve(path)) : path;
  const repo = selection.repo ?? (checkout && repoOf(checkout));
  const page = await call("memory_list", {
    ...selection,
    ...authorFiltersOf(options),
    repo,
    file,
    branch,
    tags,
    project_id,
    limit,
    cursor,
  });

  const rows = page.results.map((row) => {
    const { id, timestamp, source, branch = "", title, text, changes = [], next_commit = "" } = row;
    const [latest] = changes;
    return [
      `${id.slice(0, SHORT_ID_CHARS)}#s${latest?.index}`,
      dayOf(latest?.timestamp ?? timestamp),
      oneLine(source),
      oneLine(branch),
      oneLine(next_commit.slice(0, SHORT_ID_CHARS)),
      clip(oneLine(title ?? text), LABEL_CHARS),
    ];
  });
  print(page, options, () =>
    tableOf(["id", "date", "source", "branch", "next commit", "about"], rows, page.results),
  );
  if (rows.length === 0) console.error(printable(`No session in memory changed ${file}.`));
  if (page.cursor) console.error(`There is more: add --cursor=${page.cursor}`);
}

/** The worktree that holds a file. */
function checkoutOf(path: string): string | undefined {
  const folder = dirname(path);
  if (folder === path) return undefined;
  return existsSync(join(folder, ".git")) ? folder : checkoutOf(folder);
}
