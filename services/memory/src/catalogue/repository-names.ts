import { isFolder, isRemote } from "@shoal/contracts/memory/repo";
import { distance } from "fastest-levenshtein";

const MAX_NEAR = 5;
/** How many repositories one folder, root commit or last part may stand for. It keeps grouping linear. */
const MAX_REPOS_PER_KEY = 256;
/** How much of a name's last part is compared, in characters. */
const MAX_COMPARED_CHARS = 64;

/** What one conversation or note says of its repository. */
export interface RepoSighting {
  repo: string;
  /** Its folders and earlier remotes. */
  aliases: readonly string[];
  rootCommit?: string;
  time: number;
  isForgotten: boolean;
}

export interface Repository {
  /** Its latest remote, else its latest folder. */
  name: string;
  /** All that it is stored under, `name` first. */
  names: string[];
  aliases: Set<string>;
  rootCommits: Set<string>;
  /** It has something that is not forgotten. */
  isVisible: boolean;
}

/** The repositories of a space, each with all the names that it has had. */
export class RepositoryNames {
  /** The most recently active first. */
  readonly #all: Repository[] = [];
  readonly #byName = new Map<string, Repository>();
  readonly #byAlias = new MultiMap();
  readonly #byRootCommit = new MultiMap();
  readonly #byLastPart = new MultiMap();

  constructor(sightings: readonly RepoSighting[]) {
    const stored = new Map<string, Repository>();
    for (const { repo, aliases, rootCommit, isForgotten } of sightings.toSorted((a, b) => b.time - a.time)) {
      const each = stored.get(repo) ?? {
        name: repo,
        names: [repo],
        aliases: new Set(),
        rootCommits: new Set(),
        isVisible: false,
      };
      for (const alias of aliases) each.aliases.add(alias);
      if (rootCommit) each.rootCommits.add(rootCommit);
      each.isVisible ||= !isForgotten;
      stored.set(repo, each);
    }
    // A name only joins a repository that is there already, so no shared folder ever links two remotes.
    const rankOf = ({ name }: Repository): number => (isRemote(name) ? 0 : isFolder(name) ? 1 : 2);
    for (const each of [...stored.values()].sort((a, b) => rankOf(a) - rankOf(b))) this.#add(each);
  }

  /** By a stored name, an earlier remote, a checkout's folder or the end of a name. Several if that is ambiguous. */
  match(given: string): Repository[] {
    const named = this.#byName.get(given);
    if (named) return [named];
    // A folder that has held several checkouts means the latest.
    const [aliased] = this.#byAlias.get(given);
    if (aliased) return [aliased];
    // The server does not know the caller's home folder.
    if (given.startsWith("~/")) return preferVisible(this.#endingIn(given.slice(2)));
    return isFolder(given) || isRemote(given) ? [] : preferVisible(this.#endingIn(given));
  }

  /** Like `match`, but a path may also lie inside a checkout, or be named like a repository whose folder is unknown. */
  guess(given: string): Repository[] {
    const matches = this.match(given);
    if (matches.length > 0 || !isFolder(given)) return matches;
    for (let folder = parentOf(given); folder; folder = parentOf(folder)) {
      // A session that ran in a home folder makes no checkout of it.
      const checkouts = this.match(folder).filter(
        ({ name, rootCommits }) => isRemote(name) || rootCommits.size > 0,
      );
      if (checkouts.length > 0) return checkouts;
    }
    return preferVisible(
      this.#byLastPart.get(lastPartOf(given)).filter((each) => !allNamesOf(each).some(isFolder)),
    );
  }

  /** The names most like `given`, of repositories that have something to show. */
  near(given: string): string[] {
    const wanted = lastPartOf(given).slice(0, MAX_COMPARED_CHARS);
    const distanceOf = (name: string): number => {
      const part = lastPartOf(name).slice(0, MAX_COMPARED_CHARS);
      return distance(wanted, part) / Math.max(wanted.length, part.length, 1);
    };
    return this.#all
      .filter(({ isVisible }) => isVisible)
      .map(({ name }) => ({ name, far: distanceOf(name) }))
      .sort((a, b) => a.far - b.far)
      .slice(0, MAX_NEAR)
      .map(({ name }) => name);
  }

  #add(stored: Repository): void {
    const known = this.#sameAs(stored);
    const repository = known ?? stored;
    if (known) {
      known.names.push(stored.name);
      for (const alias of stored.aliases) known.aliases.add(alias);
      for (const commit of stored.rootCommits) known.rootCommits.add(commit);
      known.isVisible ||= stored.isVisible;
    } else this.#all.push(stored);
    this.#byName.set(stored.name, repository);
    for (const alias of stored.aliases) this.#byAlias.add(alias, repository);
    for (const commit of stored.rootCommits) this.#byRootCommit.add(commit, repository);
    for (const name of allNamesOf(stored)) this.#byLastPart.add(lastPartOf(name), repository);
  }

  /** The repository that a stored name is another name of. */
  #sameAs({ name, aliases, rootCommits }: Repository): Repository | undefined {
    // A name that a model made up, such as `acme/api`.
    if (!isRemote(name) && !isFolder(name)) return theOnly(this.#endingIn(name));
    const related = new Set([...rootCommits].flatMap((commit) => this.#byRootCommit.get(commit)));
    const claimants = [
      ...this.#byAlias.get(name),
      ...[...aliases].flatMap((alias) => this.#byName.get(alias) ?? []),
    ];
    // A folder may be used again for something else, which then has another history.
    const claimant = claimants.find(
      (other) => related.has(other) || rootCommits.size === 0 || other.rootCommits.size === 0,
    );
    if (claimant) return claimant;
    // A fork shares its history with the original, so two remotes are one only if they also shared a checkout.
    if (isRemote(name))
      return [...related].find((other) => [...aliases].some((alias) => other.aliases.has(alias)));
    return theOnly([...related]);
  }

  #endingIn(given: string): Repository[] {
    const end = `/${slashed(given).replace(/\.git$/, "")}`;
    return this.#byLastPart
      .get(lastPartOf(end))
      .filter((each) => allNamesOf(each).some((name) => `/${slashed(name)}`.endsWith(end)));
  }
}

class MultiMap {
  readonly #sets = new Map<string, Set<Repository>>();

  add(key: string, repository: Repository): void {
    const set = this.#sets.get(key) ?? new Set<Repository>();
    if (set.size < MAX_REPOS_PER_KEY) this.#sets.set(key, set.add(repository));
  }

  get(key: string): Repository[] {
    return [...(this.#sets.get(key) ?? [])];
  }
}

/** What is forgotten makes no name ambiguous, and is never one of several that are offered. */
function preferVisible(matches: Repository[]): Repository[] {
  return matches.length > 1 ? matches.filter(({ isVisible }) => isVisible) : matches;
}

function allNamesOf({ names, aliases }: Repository): string[] {
  return [...names, ...aliases];
}

function theOnly<Item>(items: readonly Item[]): Item | undefined {
  return items.length === 1 ? items[0] : undefined;
}

function slashed(name: string): string {
  return name.toLowerCase().replaceAll("\\", "/");
}

function lastPartOf(name: string): string {
  return slashed(name).split("/").at(-1) as string;
}

function parentOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf("/"), path.lastIndexOf("\\")));
}
