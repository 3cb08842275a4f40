// Which repository a transcript's folder belonged to. Often the folder is gone by now: a worktree was removed, or a
// checkout moved. Then earlier imports may remember it, and else the repositories around it may tell.
import { execFileSync } from "node:child_process";
import { existsSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join } from "node:path";
import { contentOf, namesIn, normaliseRemote, remoteAsWritten } from "../remote.ts";
import { type Checkout, mainCheckoutOf, remotesIn } from "../repo.ts";
import { readStateFile, writeStateFile } from "./state.ts";

/** Nearly every repository has such a branch, and a worktree is seldom on it. */
const COMMON_BRANCH = /^(main|master|trunk|dev|develop|HEAD)$/;
const GIT_TIMEOUT_MS = 20_000;

export interface Repository {
  /** What its conversations are stored under. */
  name: string;
  /** Its main checkout, and its other spellings and earlier remotes. */
  aliases: string[];
  /** All of its remotes, `upstream` too, for the config's rules. */
  remotes: string[];
  /** The top of the checkout or worktree. */
  root?: string;
  rootCommit?: string;
  /** When its `.git` was made. A folder may hold one repository after another. */
  since?: number;
  /** Set if the folder is lost: the names of the repositories that it may have been a worktree of. */
  suspects?: string[];
}

export interface CheckoutClues {
  folder: string;
  branches: string[];
  /** When the conversation began. */
  time: number;
}

export class KnownRepositories {
  /** By folder, the oldest first. */
  private readonly known: Record<string, Repository[] | undefined>;
  private readonly onDisk = new Map<string, Repository | undefined>();
  private readonly checkouts = new Map<string, Checkout>();
  private readonly names = new Map<string, string[]>();
  private readonly neighbours = new Map<string, Checkout[]>();

  /** Without a file, nothing is remembered from one import to the next. */
  constructor(private readonly file?: string) {
    this.known = Object.assign(Object.create(null), file && readStateFile(file));
  }

  of({ folder, branches, time }: CheckoutClues): Repository {
    const current = this.at(folder);
    const occupants = this.known[folder] ?? [];
    const remembered = occupants.findLast(({ since = 0 }) => since <= time) ?? occupants[0];
    // If the folder is in no repository now, a recorded branch shows that it was in one at the time.
    const isLost = !existsSync(folder) || (!current && branches.some((branch) => branch !== "HEAD"));
    return remembered ?? (isLost ? this.guess(folder, branches) : unknown(this.checkoutOf(folder)));
  }

  /** Every name of the repository that a file lies in. */
  namesAround(path: string): string[] {
    if (!isAbsolute(path)) return [];
    if (!this.names.has(path)) {
      const isCheckout = existsSync(join(path, ".git"));
      const outer = (): string[] => (path === dirname(path) ? [] : this.namesAround(dirname(path)));
      this.names.set(path, isCheckout ? namesOf(mainCheckoutOf(path)) : outer());
    }
    return this.names.get(path) ?? [];
  }

  async save(): Promise<void> {
    if (this.file && this.onDisk.size > 0)
      await writeStateFile(this.file, { ...readStateFile(this.file), ...this.known });
  }

  /** The repository that a folder is in now. */
  private at(folder: string): Repository | undefined {
    if (!this.onDisk.has(folder)) {
      const checkout = existsSync(folder) ? mainCheckoutOf(folder) : undefined;
      this.onDisk.set(
        folder,
        checkout?.gitFolder ? this.note(folder, checkout, checkout.gitFolder) : undefined,
      );
    }
    return this.onDisk.get(folder);
  }

  private note(folder: string, { path, root }: Checkout, gitFolder: string): Repository {
    const since = Math.floor(statSync(gitFolder).birthtimeMs);
    const occupants = this.known[folder] ?? [];
    const before = occupants.find((each) => each.since === since);
    const urls = remotesIn(gitFolder);
    const name = normaliseRemote(urls[0] ?? "") ?? path;
    const aliases = [path, remoteAsWritten(urls[0] ?? ""), before?.name, ...(before?.aliases ?? [])];
    const main = folder === path || !existsSync(join(path, ".git")) ? undefined : this.at(path);
    const repository = {
      name,
      aliases: [...new Set(aliases)].flatMap((alias) => (alias && alias !== name ? alias : [])),
      remotes: urls.flatMap((url) => normaliseRemote(url) ?? []),
      root,
      rootCommit: before?.rootCommit ?? (main ? main.rootCommit : rootCommitOf(gitFolder)),
      since,
    };
    this.known[folder] = [...occupants.filter((each) => each !== before), repository];
    return repository;
  }

  private checkoutOf(folder: string): Checkout {
    const checkout = this.checkouts.get(folder) ?? mainCheckoutOf(folder);
    this.checkouts.set(folder, checkout);
    return checkout;
  }

  private guess(folder: string, branches: string[]): Repository {
    const checkout = this.checkoutOf(folder);
    if (!isAbsolute(folder)) return { ...unknown(checkout), suspects: [] };
    let top = folder;
    while (!existsSync(dirname(top))) top = dirname(top);
    const neighbours = this.neighboursIn(dirname(top));
    const owner = ownerOf(top, branches, neighbours);
    const found = this.at(owner?.path ?? checkout.path);
    if (found) return { ...found, root: owner ? top : checkout.root };
    const remembered = this.known[checkout.path]?.at(-1) ?? this.known[top]?.at(-1);
    if (remembered) return { ...remembered, root: checkout.root ?? remembered.root };
    return { ...unknown(checkout), suspects: neighbours.flatMap(namesOf) };
  }

  /** The checkouts that lie directly in a folder, each repository once. */
  private neighboursIn(folder: string): Checkout[] {
    if (!this.neighbours.has(folder)) {
      const checkouts = namesIn(folder)
        .filter((name) => existsSync(join(folder, name, ".git")))
        .map((name) => mainCheckoutOf(join(folder, name)));
      const byRepository = new Map(
        checkouts.flatMap((each) => (each.gitFolder ? [[each.gitFolder, each]] : [])),
      );
      this.neighbours.set(folder, [...byRepository.values()]);
    }
    return this.neighbours.get(folder) ?? [];
  }
}

function namesOf({ path, gitFolder }: Checkout): string[] {
  return [path, ...(gitFolder ? remotesIn(gitFolder) : []).flatMap((url) => normaliseRemote(url) ?? [])];
}

function unknown({ path, root }: Checkout): Repository {
  return { name: path, aliases: [], remotes: [], root };
}

/**
 * The repository that a removed folder was a worktree of, if the evidence points to one alone. Git forgets a
 * worktree that it removes, but keeps its branch, and people name a worktree after the checkout or the branch.
 */
function ownerOf(worktree: string, branches: string[], neighbours: Checkout[]): Checkout | undefined {
  const name = basename(worktree);
  const own = branches.filter((branch) => !COMMON_BRANCH.test(branch));
  const evidence = neighbours.map(({ path, gitFolder = "" }) => {
    const records = namesIn(join(gitFolder, "worktrees")).map((each) =>
      contentOf(join(gitFolder, "worktrees", each, "gitdir")),
    );
    const isRegistered = records.some((record) => dirname(record.trim()) === worktree);
    const suffix = name.startsWith(basename(path))
      ? /^[-_.+@](.+)/.exec(name.slice(basename(path).length))?.[1]
      : undefined;
    const hasBranch = [...own, name, suffix].some(
      (branch) => branch && !COMMON_BRANCH.test(branch) && knowsBranch(gitFolder, branch),
    );
    return (
      4 * Number(isRegistered) +
      2 * Number(hasBranch) +
      Number(Boolean(suffix) && (hasBranch || own.length > 0))
    );
  });
  const best = Math.max(1, ...evidence);
  const [owner, ...others] = neighbours.filter((_, at) => evidence[at] === best);
  return others.length === 0 ? owner : undefined;
}

function knowsBranch(gitFolder: string, branch: string): boolean {
  const refs = [`refs/heads/${branch}`, `refs/remotes/origin/${branch}`];
  return refs.some(
    (ref) =>
      contentOf(join(gitFolder, ref)) || contentOf(join(gitFolder, "packed-refs")).includes(` ${ref}\n`),
  );
}

/** It stays the same through moves and new remotes. Only git can walk the history; without it there is none. */
function rootCommitOf(gitFolder: string): string | undefined {
  // A shallow clone's history ends anywhere.
  if (existsSync(join(gitFolder, "shallow"))) return undefined;
  try {
    const args = ["--git-dir", gitFolder, "rev-list", "--first-parent", "--max-parents=0", "HEAD"];
    const env = { ...process.env, GIT_NO_LAZY_FETCH: "1" };
    const found = execFileSync("git", args, {
      env,
      encoding: "utf8",
      stdio: "pipe",
      windowsHide: true,
      timeout: GIT_TIMEOUT_MS,
    });
    return /^[\da-f]{40,64}/.exec(found)?.[0];
  } catch {
    return undefined;
  }
}
