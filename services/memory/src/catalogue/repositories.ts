import { failure, type Recorded } from "@shoal/contracts";
import { HEADER_EVENT_TYPES, type MemoryEvent } from "@shoal/contracts/memory/events";
import { isFolder, isRemote } from "@shoal/contracts/memory/repo";
import type { EventStore, LogConsumer } from "@shoal/event-store";
import { type RepoSighting, RepositoryNames } from "./repository-names.ts";
import { type Authored, authorOf, isShared, type Viewer } from "./visibility.ts";

const MAX_LISTED = 10;

/** Turns what a caller calls a repository into the names that it is stored under, in the things that they may read. */
export class Repositories {
  readonly #spaces: LogConsumer<Sightings, MemoryEvent>;

  constructor(store: EventStore<MemoryEvent>) {
    this.#spaces = store.cache({
      types: HEADER_EVENT_TYPES,
      create: () => new Sightings(),
      apply: (sightings, event) => sightings.apply(event),
    });
  }

  /** For a filter: all stored names of the one repository that is meant. Else it throws, and lists the near ones. */
  async resolve(viewer: Viewer, given: string, { guess = true } = {}): Promise<string[]> {
    const names = await this.#namesFor(viewer);
    const [match, ...others] = guess ? names.guess(given) : names.match(given);
    if (match && others.length === 0) return match.names;
    const listed = match
      ? [match, ...others].slice(0, MAX_LISTED).map(({ name }) => name)
      : names.near(given);
    const cause = match ? "Several repositories have this name" : "Memory holds nothing of this repository";
    const hint = listed.length > 0 ? `Name one of: ${listed.join(", ")}` : "Leave `repo` out";
    throw failure("invalid", "invalid_input", `repo: ${cause}. ${hint}.`, { near: listed });
  }

  /** A request's filters, with its repository resolved. */
  async filtersOf<Given extends { repo?: string }>(
    viewer: Viewer,
    given: Given,
    options?: { guess: boolean },
  ): Promise<Given & { repos?: string[] }> {
    return given.repo === undefined
      ? given
      : { ...given, repos: await this.resolve(viewer, given.repo, options) };
  }

  /** Like `resolve`, for what must not fail, such as `prefer_repo` and hooks: no names if none or several match. */
  async find(viewer: Viewer, given: string): Promise<string[]> {
    const [match, ...others] = (await this.#namesFor(viewer)).guess(given);
    return match && others.length === 0 ? match.names : [];
  }

  /** For a note: the name to store under, and then the repository's others. An unknown name is a new repository. */
  async forWrite(viewer: Viewer, given: string): Promise<string[]> {
    return namesOf(await this.#namesFor(viewer), given) ?? [given];
  }

  /**
   * The same for a conversation, from the viewer's own things alone. The stored name decides whether it is shared, so
   * what another person's session says of a repository must have no part in it.
   */
  async forConversation({ space, person }: Viewer, given: string): Promise<string[]> {
    return namesOf((await this.#spaces.current(space)).ownNamesOf(person), given) ?? [given];
  }

  /** For sharing: the names in the viewer's own things alone, so that nobody else's can widen what is shared. */
  async ownNames(viewer: Viewer, given: string): Promise<string[]> {
    const own = namesOf((await this.#spaces.current(viewer.space)).ownNamesOf(viewer.person), given);
    if (own) return own;
    if (isRemote(given) || isFolder(given)) return [given];
    // A shorthand for a repository that only others have worked in so far.
    return (await this.resolve(viewer, given, { guess: false })).slice(0, 1);
  }

  async #namesFor({ space, person }: Viewer): Promise<RepositoryNames> {
    return (await this.#spaces.current(space)).namesFor(person);
  }
}

function namesOf(known: RepositoryNames, given: string): string[] | undefined {
  const [match, ...others] = known.match(given);
  return others.length === 0 ? match?.names : undefined;
}

type Sighting = RepoSighting & Authored;

interface CountedSighting {
  key: string;
  sighting: Sighting;
  /** How many conversations and notes say so. */
  holders: number;
}

/** What each conversation and note of a space says of its repository. */
class Sightings {
  /** Most say the same as many others, so each is kept once, under its JSON. */
  readonly #distinct = new Map<string, CountedSighting>();
  readonly #byId = new Map<string, CountedSighting>();
  /** By person, until a sighting comes or goes. */
  readonly #names = new Map<string, RepositoryNames>();
  readonly #ownNames = new Map<string, RepositoryNames>();

  namesFor(person: string): RepositoryNames {
    const names = this.#names.get(person) ?? new RepositoryNames(this.#seenBy(person));
    this.#names.set(person, names);
    return names;
  }

  ownNamesOf(person: string): RepositoryNames {
    const names =
      this.#ownNames.get(person) ??
      new RepositoryNames(this.#seenBy(person).filter((sighting) => authorOf(sighting) === person));
    this.#ownNames.set(person, names);
    return names;
  }

  apply({ type, stream, data }: Recorded<MemoryEvent>): void {
    const before = this.#byId.get(stream);
    this.#byId.delete(stream);
    if (type === "MemoryForgotten" && before) this.#add(stream, { ...before.sighting, isForgotten: true });
    if ((type === "MemorySaved" || type === "MemoryRestored") && data.repo) {
      const { repo, repoAliases: aliases = [], repoRootCommit: rootCommit, time, lastTime = time } = data;
      const { author, visibility } = data;
      this.#add(stream, {
        author,
        visibility,
        repo,
        aliases,
        rootCommit,
        time: lastTime,
        isForgotten: false,
      });
    }
    if (before && --before.holders === 0) {
      this.#distinct.delete(before.key);
      this.#dropNames();
    }
  }

  /** Another person's folders are left out: on this person's machine, the same path may hold something else. */
  #seenBy(person: string): Sighting[] {
    return [...this.#distinct.values()].flatMap(({ sighting }) => {
      if (authorOf(sighting) === person) return sighting;
      return isShared(sighting) ? { ...sighting, aliases: sighting.aliases.filter(isRemote) } : [];
    });
  }

  #dropNames(): void {
    this.#names.clear();
    this.#ownNames.clear();
  }

  #add(id: string, sighting: Sighting): void {
    const key = JSON.stringify({ ...sighting, time: undefined });
    const entry = this.#distinct.get(key) ?? { key, sighting, holders: 0 };
    if (entry.holders++ === 0) {
      this.#distinct.set(key, entry);
      this.#dropNames();
    }
    entry.sighting.time = Math.max(entry.sighting.time, sighting.time);
    this.#byId.set(id, entry);
  }
}
