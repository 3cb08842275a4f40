import { existsSync, type FSWatcher, watch } from "node:fs";
import { dirname, join } from "node:path";
import { versionOf } from "@shoal/importers/files/input-file";
import { isClutter, walk } from "@shoal/importers/files/walk";

/** An editor saves in several steps, and a rename is two events. */
const QUIET_MS = 100;
const MAX_DELAY_MS = 1000;
const MIN_SWEEP_PAUSE_MS = { withEvents: 10_000, without: 1000 };
/** The pause after a sweep, in lengths of that sweep. So its share of a core does not grow with the folder. */
const SWEEP_REST = { withEvents: 1000, without: 10 };

/** Of files, by their paths. */
export type Versions = Map<string, string>;

export interface Changes {
  changed: string[];
  gone: string[];
  /** Another folder has taken the place of one, as when a drive comes or goes. */
  hasNewMount?: boolean;
}

/** `inode` tells folders apart at one moment. One that is made anew may get the same, but is born later. */
interface Identity {
  inode: string;
  bornAt: number;
}

/**
 * What has changed under a folder, learnt from file events. Each folder is watched on its own, since on Linux
 * Node's recursive watch takes a handle for every file. A rare sweep finds what events miss, as on network drives.
 */
export class FolderChanges {
  readonly #watchers = new Map<string, Identity & { watcher?: FSWatcher }>();
  /** A folder that is reached by two paths is watched once. */
  readonly #inodes = new Set<string>();
  readonly #touched = new Set<string>();
  #events: "withEvents" | "without" = "withEvents";
  #firstTouch = 0;
  #lastTouch = 0;
  #sweepAt = 0;

  constructor(
    private readonly root: string,
    private readonly versions: Versions,
    private readonly warn: (message: string) => void,
  ) {}

  get isDue(): boolean {
    const now = performance.now();
    const hasSettled = now - this.#lastTouch >= QUIET_MS || now - this.#firstTouch >= MAX_DELAY_MS;
    return this.#touched.size > 0 ? hasSettled : now >= this.#sweepAt;
  }

  /** What differs from the versions, which it then brings up to date. */
  take(): Changes {
    const { root } = this;
    const start = performance.now();
    const isSweep = start >= this.#sweepAt || this.#touched.has(root);
    const paths = isSweep ? [root] : [...this.#touched];
    this.#touched.clear();
    // A folder that has vanished as a whole was moved or unmounted, and its notes stay.
    const changes = existsSync(root) ? this.compare(paths) : { changed: [], gone: [] };
    const rest = (performance.now() - start) * SWEEP_REST[this.#events];
    if (isSweep) this.#sweepAt = start + Math.max(MIN_SWEEP_PAUSE_MS[this.#events], rest);
    return changes;
  }

  close(): void {
    for (const path of this.#watchers.keys()) this.unwatch(path);
  }

  private compare(paths: readonly string[]): Changes {
    const present = new Set<string>();
    const changed: Versions = new Map();
    const folders = new Map<string, Identity>();
    const unreadable = paths.flatMap((touched) =>
      walk(touched, {
        file: (path, stats) => {
          const version = versionOf(path, stats);
          present.add(path);
          if (this.versions.get(path) !== version) changed.set(path, version);
        },
        folder: (path, { dev, ino, birthtimeMs }) =>
          folders.set(path, { inode: `${dev} ${ino}`, bornAt: birthtimeMs }),
      }).map(({ path }) => path),
    );

    // Only a change to a folder makes it worth looking through all that is known.
    const wereFolders = paths.filter((path) => this.#watchers.has(path) || path === this.root);
    const isWithin = isUnder(wereFolders);
    const within = (known: Iterable<string>): string[] =>
      wereFolders.length > 0 ? [...known].filter(isWithin) : [];
    const watched = within(this.#watchers.keys());
    // Links may give a folder several paths, and only a walk from the root picks the one that an import would.
    const foldersDiffer = folders.size !== watched.length || watched.some((path) => !folders.has(path));
    if (foldersDiffer && !paths.includes(this.root)) return this.compare([this.root]);
    let hasNewMount = false;
    for (const path of watched) {
      const [was, is] = [this.#watchers.get(path), folders.get(path)];
      hasNewMount ||= is !== undefined && is.inode !== was?.inode;
      if (is?.inode !== was?.inode || is?.bornAt !== was?.bornAt) this.unwatch(path);
    }
    for (const [path, identity] of folders) if (!this.#inodes.has(identity.inode)) this.watch(path, identity);

    const isUnreadable = isUnder(unreadable);
    const isGone = (path: string): boolean =>
      this.versions.has(path) && !present.has(path) && !isUnreadable(path);
    const gone = [...new Set([...paths, ...within(this.versions.keys())].filter(isGone))];
    // A vault that is suddenly empty deletes nothing either.
    if (changed.size === 0 && gone.length === this.versions.size) return { changed: [], gone: [] };
    for (const path of gone) this.versions.delete(path);
    for (const [path, version] of changed) this.versions.set(path, version);
    return { changed: [...changed.keys()], gone, hasNewMount };
  }

  private watch(folder: string, identity: Identity): void {
    const fallBack = (error: NodeJS.ErrnoException): void => {
      if (error.code === "ENOENT") return;
      this.#events = "without";
      this.#sweepAt = 0;
      this.warn(`${this.root} gives no file events (${error.code}), so it is polled.`);
    };
    let watcher: FSWatcher | undefined;
    try {
      watcher = watch(folder, (_, name) => isClutter(name ?? "") || this.touch(join(folder, name ?? ""))).on(
        "error",
        fallBack,
      );
    } catch (error) {
      fallBack(error as Error);
    }
    this.#watchers.set(folder, { ...identity, watcher });
    this.#inodes.add(identity.inode);
    // A file may have come between the listing and now.
    this.touch(folder);
  }

  private unwatch(folder: string): void {
    const { inode = "", watcher } = this.#watchers.get(folder) ?? {};
    watcher?.close();
    this.#watchers.delete(folder);
    this.#inodes.delete(inode);
  }

  private touch(path: string): void {
    this.#lastTouch = performance.now();
    if (this.#touched.size === 0) this.#firstTouch = this.#lastTouch;
    this.#touched.add(path);
  }
}

function isUnder(folders: readonly string[]): (path: string) => boolean {
  const known = new Set(folders);
  return function isWithin(path: string): boolean {
    return known.size > 0 && (known.has(path) || (dirname(path) !== path && isWithin(dirname(path))));
  };
}
