// The notes and tables that `--watch` was given, which `--local --watch` goes on following after a restart.
import { resolve } from "node:path";
import { failure } from "@shoal/contracts/problem";
import type { RecordOptions } from "@shoal/importers/records/sources";
import { remoteServer } from "../../client/connect.ts";
import type { ImportOptions } from "../options.ts";
import { readStateFile, stateFile, writeStateFile } from "../state.ts";

export interface Followed {
  /** A vault that went to one server must never follow a later login to another. */
  server: string;
  paths: string[];
  options: RecordOptions;
}

export function followedFor(options: ImportOptions): Followed[] {
  return allFollowed().filter(({ server }) => server === serverOf(options));
}

export async function follow(paths: string[], given: ImportOptions): Promise<void> {
  const { type, table, workspace, encoding, header, totals, dateOrder, decimal } = given;
  const entry = {
    server: serverOf(given),
    paths,
    options: { type, table, workspace, encoding, header, totals, dateOrder, decimal },
  };
  const others = allFollowed().filter((each) => each.server !== entry.server || !namesAny(each, paths));
  await writeStateFile(stateFile("followed"), { followed: [...others, entry] });
}

/** Paths that were given together end together: one without the others would delete their records. */
export async function unfollow(paths: string[]): Promise<void> {
  const all = allFollowed();
  const ended = all.filter((each) =>
    namesAny(
      each,
      paths.map((path) => resolve(path)),
    ),
  );
  const pathsOf = (entries: Followed[]): string => entries.flatMap((each) => each.paths).join(", ");
  if (ended.length === 0)
    throw failure(
      "not_found",
      "not_followed",
      `That path is not followed. These are: ${pathsOf(all) || "none"}.`,
    );
  await writeStateFile(stateFile("followed"), { followed: all.filter((each) => !ended.includes(each)) });
  console.error(`No longer following ${pathsOf(ended)}. What was imported stays.`);
}

function allFollowed(): Followed[] {
  return readStateFile<{ followed: Followed[] }>(stateFile("followed")).followed ?? [];
}

function namesAny(entry: Followed, paths: readonly string[]): boolean {
  return entry.paths.some((path) => paths.includes(path));
}

function serverOf(options: ImportOptions): string {
  return remoteServer(options)?.url ?? resolve(options.data);
}
