// A note's life cycle is kept in its metadata, so that retrieval shows it and an export carries it.
import { z } from "zod";
import { startOf } from "../time.ts";
import type { Header } from "./events.ts";

export interface LifeCycle {
  pinned?: true;
  /** As an instant, like `superseded_at`. */
  expires_at?: string;
  superseded_at?: string;
  /** The id of the note that took its place. */
  superseded_by?: string;
  /** Who wrote that note, if it was another person. */
  superseded_by_author?: string;
}

/** The file that a note follows, as `metadata.file`. */
export const noteFile = z.object({
  path: z.string(),
  host: z.string(),
  part: z.number().describe("From 0. A long file is several notes"),
  loaded_by: z.array(z.string()).describe("The clients that load the file themselves"),
});

export type NoteFile = z.output<typeof noteFile>;

const SEPARATORS = /[\p{Z}\p{Pd}\s_./:]+/gu;

type Described = Pick<Header, "kind" | "metadata">;

/** Metadata is open to importers, so a value of another type counts as absent. */
export function lifeCycleOf({ kind, metadata }: Described): LifeCycle {
  if (kind !== "note") return {};
  const { pinned, expires_at, superseded_at, superseded_by, superseded_by_author } = metadata;
  return {
    ...(pinned === true && { pinned }),
    ...(isTime(expires_at) && { expires_at }),
    ...(isTime(superseded_at) && { superseded_at }),
    ...(typeof superseded_by === "string" && { superseded_by }),
    ...(typeof superseded_by_author === "string" && { superseded_by_author }),
  };
}

/** From when a note is no longer listed, found or recalled, in epoch milliseconds. It can still be read by its id. */
export function retiredAt(header: Described): number | undefined {
  const { expires_at, superseded_at } = lifeCycleOf(header);
  const times = [expires_at, superseded_at].flatMap((time) => (time ? startOf(time) : []));
  return times.length > 0 ? Math.min(...times) : undefined;
}

export function fileOf({ kind, metadata }: Described): NoteFile | undefined {
  return kind === "note" && metadata.file ? noteFile.safeParse(metadata.file).data : undefined;
}

/** One form for `deploy-target`, `Deploy_Target` and `deployTarget`. `node-1.2` is not `node-12`, nor `.env` `env`. */
export function keyFormOf(key: string): string {
  const folded = key.normalize("NFKC").toLowerCase();
  const form = folded.replace(SEPARATORS, (separators, at: number) => {
    const isBetweenDigits = /^\d\d$/.test(folded.charAt(at - 1) + folded.charAt(at + separators.length));
    return isBetweenDigits || (at === 0 && separators === ".") ? "." : "";
  });
  return form || folded;
}

function isTime(value: unknown): value is string {
  return typeof value === "string" && !Number.isNaN(startOf(value));
}
