import { href } from "../data/params.ts";

/** Where in a session to open it, and which words to mark. */
export interface Spot {
  at?: number;
  step?: number;
  q?: string;
}

export function sessionHref(id: string, spot: Spot = {}): string {
  return href("/memory", { id, ...spot });
}

export function noteHref(id: string, q?: string): string {
  return href("/notes", { id, q });
}

export function repoHref(repo: string): string {
  return href("/repos", { id: repo });
}

/** Without a repository, it is the history of every file with such a path. */
export function fileHref(path: string, repo?: string): string {
  return href("/repos", { id: repo, path });
}

/** The last two parts of a remote or a folder, which are enough to know it by. */
export function repoName(repo: string): string {
  return repo.split(/[/\\]/).filter(Boolean).slice(-2).join("/") || repo;
}
