import { posix } from "node:path";
import type { Note } from "./note.ts";
import { Section, type VaultIndex } from "./vault-index.ts";

/** The names by which a note is found, besides its path, and those that it links to. */
export interface Names {
  aliases: string[];
  linked: string[];
}

/** Lists of paths, by key. */
class Paths {
  readonly #lists: Section<string[]>;

  constructor(index: VaultIndex, name: string) {
    this.#lists = new Section(index, name);
  }

  get(key: string): string[] {
    return this.#lists.get(key) ?? [];
  }

  /** A key that the path keeps is not touched, since its list may be long. */
  move(path: string, from: readonly string[] = [], to: readonly string[] = []): void {
    const [left, joined] = [new Set(from), new Set(to)];
    for (const key of left) {
      if (joined.delete(key)) continue;
      const others = this.get(key).filter((each) => each !== path);
      this.#lists.set(key, others.length > 0 ? others : undefined);
    }
    for (const key of joined) {
      const paths = this.get(key);
      paths.push(path);
      this.#lists.set(key, paths);
    }
  }
}

/** Where a vault's links lead, kept up to date note by note. */
export class Links {
  readonly #byPath: Paths;
  readonly #byEnding: Paths;
  readonly #byAlias: Paths;
  /** The notes that link to a name, whether a note has it or not. */
  readonly #referrers: Paths;

  constructor(index: VaultIndex) {
    this.#byPath = new Paths(index, "path");
    this.#byEnding = new Paths(index, "ending");
    this.#byAlias = new Paths(index, "alias");
    this.#referrers = new Paths(index, "referrers");
  }

  /** Without `before` the note is new, and without `after` it is gone. */
  replace(path: string, before: Names | undefined, after: Names | undefined): void {
    const steps = keyOf(path).split("/");
    const endings = steps.slice(1).map((_, at) => steps.slice(at + 1).join("/"));
    this.#byPath.move(path, before && [keyOf(path)], after && [keyOf(path)]);
    this.#byEnding.move(path, before && endings, after && endings);
    this.#byAlias.move(path, before?.aliases, after?.aliases);
    this.#referrers.move(path, before?.linked, after?.linked);
  }

  /** The notes whose links may lead elsewhere once a note of this path or alias comes or goes. */
  referrersTo(name: string): string[] {
    return this.#referrers.get(lastStepOf(name));
  }

  /** As Obsidian does: by the whole path, else by its end, nearest and shortest first. An alias comes last. */
  resolve(target: string, from: string): string | undefined {
    const folder = posix.dirname(from);
    const [key, relative] = [keyOf(target.replace(/^\.?\//, "")), keyOf(posix.join(folder, target))];
    for (const path of target.startsWith(".") ? [relative, key] : [key, relative]) {
      const [exact] = this.#byPath.get(path).toSorted();
      if (exact) return exact;
    }
    const named = this.#byEnding.get(key);
    const below = named.filter((path) => path.startsWith(`${folder}/`));
    return shortest(below) ?? shortest(named) ?? shortest(this.#byAlias.get(key));
  }
}

export function namesIn({ aliases, targets }: Note): Names {
  return { aliases: aliases.map(keyOf), linked: [...new Set(targets.map(lastStepOf))] };
}

export function nameOf(path: string): string {
  return posix.basename(withoutExtension(path));
}

function withoutExtension(path: string): string {
  return path.replace(/\.(md|markdown)$/i, "");
}

function keyOf(path: string): string {
  return withoutExtension(path).normalize("NFC").toLowerCase();
}

function lastStepOf(path: string): string {
  return posix.basename(keyOf(path));
}

function shortest(paths: readonly string[]): string | undefined {
  const isBefore = (a: string, b: string): boolean => (a.length === b.length ? a < b : a.length < b.length);
  return paths.reduce<string | undefined>(
    (best, path) => (best && isBefore(best, path) ? best : path),
    undefined,
  );
}
