import { lstatSync, readdirSync, realpathSync, type Stats, statSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { diskFile, type InputFile, identityOf, unreadable } from "./input-file.ts";

const CLUTTER = /^(\.git|\.trash|\.obsidian|node_modules|__MACOSX|\.[_#].*|~\$.*)$/;

/** A path to import, with the files under it. */
export interface Listing {
  root: string;
  files: InputFile[];
  /** What could not be listed, and why. */
  faults: UnreadablePath[];
  folders?: { path: string; identity: string; isEmpty: boolean }[];
}

export interface UnreadablePath {
  path: string;
  fault: string;
}

export interface Visitor {
  enters?(path: string): boolean;
  file(path: string, stats: Stats): void;
  folder?(path: string, stats: Stats, isEmpty: boolean): void;
}

export function isClutter(name: string): boolean {
  return CLUTTER.test(name);
}

/** Tries `wanted` on each path from the folder down, with forward slashes. */
export function matching(folder: string, wanted: RegExp): (path: string) => boolean {
  return (path) => wanted.test(relative(folder, path).replaceAll(sep, "/"));
}

export function list(root: string, enters?: Visitor["enters"]): Listing {
  const files: InputFile[] = [];
  const folders: Listing["folders"] = [];
  const faults = walk(root, {
    enters,
    file: (path, stats) => files.push(diskFile(path, stats)),
    folder: (path, stats, isEmpty) => folders.push({ path, identity: identityOf(stats), isEmpty }),
  });
  return { root, files, faults, folders };
}

/** Visits a file or a folder, in the order of names. Links are followed, but no folder is entered twice. */
export function walk(root: string, { enters = () => true, file, folder }: Visitor): UnreadablePath[] {
  const faults: UnreadablePath[] = [];
  const entered = new Set<string>();

  function visit(path: string): void {
    try {
      const stats = statSync(path, { throwIfNoEntry: false });
      if (stats?.isFile()) file(path, stats);
      else if (stats?.isDirectory()) visitFolder(path, stats);
      else if (stats && path === root) throw unreadable("It is neither a file nor a folder.");
      // It may lead to a drive that is not mounted just now, so what was imported through it has to stay.
      else if (!stats && lstatSync(path, { throwIfNoEntry: false }))
        throw unreadable("It is a link to something that is not there. Mend it or remove it.");
    } catch (error) {
      faults.push({ path, fault: (error as Error).message });
    }
  }

  function visitFolder(path: string, stats: Stats): void {
    const real = realpathSync.native(path);
    if (entered.has(real)) return;
    entered.add(real);
    const names = readdirSync(path)
      .filter((name) => !isClutter(name))
      .sort();
    // The mount point of a drive that is away looks like this.
    if (names.length === 0 && path !== root && lstatSync(path).isSymbolicLink())
      throw unreadable(
        "It is a link to an empty folder. If that is right, remove the link or put a file there.",
      );
    folder?.(path, stats, names.length === 0);
    for (const name of names) if (enters(join(path, name))) visit(join(path, name));
  }

  visit(root);
  return faults;
}
