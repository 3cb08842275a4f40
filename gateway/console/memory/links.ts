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

/** The last two parts of a path or a remote, which are enough to know a file or a repository by. */
export function pathEnd(path: string): string {
  return path.split(/[/\\]/).filter(Boolean).slice(-2).join("/") || path;
}
