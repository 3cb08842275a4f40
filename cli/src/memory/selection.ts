import { existsSync } from "node:fs";
import type { ClientOptions } from "../commands/declare.ts";
import { repoOf } from "../repo.ts";

export interface SelectionOptions extends ClientOptions {
  source?: string;
  repo?: string;
  from?: string;
  to?: string;
}

export function selectionOf({
  source,
  repo,
  from,
  to,
}: SelectionOptions): Partial<Record<"source" | "repo" | "date_from" | "date_to", string>> {
  return { source, repo: repoNamed(repo), date_from: from, date_to: to };
}

/** A folder stands for the repository that it is in. */
export function repoNamed(given?: string): string | undefined {
  return given !== undefined && existsSync(given) ? repoOf(given) : given;
}

export interface AuthorOptions {
  author?: string;
  mine?: boolean;
  shared?: boolean;
}

export function authorFiltersOf({ author, mine, shared }: AuthorOptions): {
  author?: string;
  mine?: boolean;
  visibility?: "shared";
} {
  return { author, mine, visibility: shared ? "shared" : undefined };
}
