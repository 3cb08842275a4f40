import { existsSync, readlinkSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import type { Config } from "@shoal/config";
import { expandHome } from "@shoal/config/paths";
import { type LostFolder, mayMatch } from "@shoal/importers/conversations/lost-folder";
import picomatch from "picomatch";
import { normaliseRemote } from "../remote.ts";

/** The config's `import.include` and `import.exclude`. A place is a file, a working folder or a repo. */
export interface Rules {
  keepsSteps: boolean;
  hasExclusions: boolean;
  excludes(places: string[]): boolean;
  admits(places: string[]): boolean;
  /** For a folder whose path is not known. When in doubt, this and the next two checks count it as excluded. */
  mayExclude(folder: LostFolder): boolean;
  /** For a folder that is gone, and with it the remote: whether it is named like an excluded one. */
  mayExcludeClone(folder: string): boolean;
  /** For a remote whose host may be an alias that this machine does not know. */
  mayExcludeAlias(repo: string): boolean;
}

export const EXCLUDED = "left out by import.include or import.exclude in the config";

export const MAYBE_EXCLUDED =
  "its working folder or repository cannot be found, and import.exclude may cover it; to import it anyway, pass a --config without that rule";

const MAX_LINKS = 8;
/** A pattern for remotes: `github.com/acme/*`, or one that leaves the host open, as `acme/api` does. */
const REMOTE_PATTERN = /^[^/\\~.][^/\\:]*\/./;

export function rulesOf({ include, exclude, steps = true }: Config["import"]): Rules {
  const [included, excluded] = [matcher(include), matcher(exclude)];
  const remotes = exclude
    .map(asPattern)
    .filter((pattern) => REMOTE_PATTERN.test(pattern) && !pattern.endsWith("/"));
  const hosts = remotes
    .map((pattern) => pattern.split("/")[0] ?? "")
    .filter((host) => /^[\w-]+(\.[\w-]+)+$/.test(host));
  return {
    keepsSteps: steps,
    hasExclusions: exclude.length > 0,
    mayExcludeClone: (folder) =>
      remotes.some((pattern) =>
        mayMatch(
          pattern
            .split("/")
            .slice(1)
            .findLast((part) => /\w/.test(part)) ?? "",
          { dashed: folder },
        ),
      ),
    mayExcludeAlias(repo) {
      const [, alias = "", path] = /^([^/\\:]+)(\/.+)/.exec(repo) ?? [];
      const couldBe = (host: string): boolean =>
        !alias.includes(".") || alias.includes(host.split(".")[0] ?? "");
      return path !== undefined && excluded(hosts.filter(couldBe).map((host) => host + path));
    },
    excludes: excluded,
    admits: (places) => !excluded(places) && (include.length === 0 || included(places)),
    mayExclude: (folder) =>
      exclude.some((pattern) => pattern !== "" && mayMatch(expandHome(pattern), folder)),
  };
}

/**
 * A pattern that names a folder covers all that is in it, also when either is reached through a link. A relative
 * one matches at any depth, as in `.gitignore`.
 */
function matcher(patterns: string[]): (places: string[]) => boolean {
  if (patterns.length === 0) return () => false;
  const globs = patterns.filter(Boolean).flatMap((pattern) => {
    const whole = withSlashes(expandHome(asPattern(pattern))).replace(/(?<=.)\/+$/, "");
    const { base, glob } = picomatch.scan(whole);
    const spellings = spellingsOf(base).map((folder) => [folder, glob].filter(Boolean).join("/"));
    const anywhere = isAbsolute(whole) ? [] : [`**/${whole}`];
    return [whole, ...anywhere, ...spellings].flatMap((each) => [each, `${each}/**`]);
  });
  const matches = picomatch(globs.filter(Boolean), { dot: true, nocase: true });
  return (places) => places.flatMap(spellingsOf).some((place) => matches(place));
}

/** A remote may be pasted as git spells it. */
function asPattern(given: string): string {
  return (/^(\w+:\/\/|[\w.-]+@[\w.-]+:)/.test(given) && normaliseRemote(given)) || given;
}

function spellingsOf(place: string): string[] {
  return (isAbsolute(place) ? [place, throughLinks(place)] : [place]).map(withSlashes);
}

/** As `realpath`, but the path may be gone, and a link may lead to a disk that is not mounted. */
function throughLinks(path: string, hops = 0): string {
  try {
    if (existsSync(path)) return realpathSync.native(path);
  } catch {
    // /dev/stdin exists, but leads to no path when it is a pipe.
  }
  if (path === dirname(path)) return path;
  const here = join(throughLinks(dirname(path), hops), basename(path));
  try {
    return hops < MAX_LINKS ? throughLinks(resolve(dirname(here), readlinkSync(here)), hops + 1) : here;
  } catch {
    // It is no link.
    return here;
  }
}

function withSlashes(path: string): string {
  return path.replaceAll("\\", "/");
}
