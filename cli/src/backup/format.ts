// A backup is gzipped JSON lines: a header, then for each service and space a heading and its events,
// then the audit trail in pages, then a trailer.
import { tally } from "@shoal/contracts/access/operations";
import { SERVICES } from "@shoal/contracts/operation";
import { z } from "zod";

export const FORMAT = "shoal-backup";
export const FORMAT_VERSION = 2;

/** How the line of an event starts, and that of a heading. */
export const EVENT_START = '{"position"';
export const HEADING_START = '{"service"';

export const header = z.object({
  format: z.literal(FORMAT),
  version: z.number(),
  /** Lets a restore that was cut off recognise its own work. */
  id: z.int32(),
  shoal: z.string(),
  createdAt: z.string(),
});

export const heading = z.object({ service: z.enum(SERVICES), space: z.string() });

export const event = z.object({ position: z.number(), type: z.string(), version: z.number() });

export const trailPage = z.object({ tallies: z.array(tally) });

/** The hash covers every line before this one. */
export const trailer = z.object({ sha256: z.string() });

export type BackupHeader = z.output<typeof header>;
export type TrailPage = z.output<typeof trailPage>;
export type Heading = z.output<typeof heading>;
