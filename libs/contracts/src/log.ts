import { z } from "zod";
import { defineOperations, type Operations, type ServiceName } from "./operation.ts";

/** Something that happened. `stream` names the thing that it happened to, which is the unit of erasure. */
export interface Fact<Type extends string = string, Data = unknown> {
  type: Type;
  stream: string;
  data: Data;
}

/** A fact in its space's log. `at` is in epoch milliseconds, and `actor` is a token's id. */
export type Recorded<Event extends Fact = Fact> = Event & {
  position: number;
  at: number;
  actor: string;
  traceId: string;
};

/** All that a service publishes after a commit. */
export interface Notice {
  space: string;
  position: number;
  /** Of the commit's events. Without them, it may have held any. */
  types?: readonly string[];
}

export function noticeSubject(service: ServiceName): string {
  return `shoal.notice.${service}`;
}

const REPLAY_TIMEOUT_MS = 6 * 60 * 60_000;
const position = z.number().int().min(0);
const nothing = z.object({});
const projectionChoice = z.object({ projection: z.string().optional().describe("Default: all of them") });

const logDeclarations = {
  health: {
    description:
      "Check that the service answers and reaches its database, and name what is wrong with its store.",
    kind: "read",
    scope: "internal",
    input: nothing,
    output: z.object({
      databaseId: z.string().optional(),
      problems: z.array(z.string()),
      pendingScrubs: z.number(),
    }),
  },
  events: {
    description:
      "Read this space's log in order. Erased events are left out, as is what is private to another person. Go on from the reply's position.",
    kind: "read",
    scope: "admin",
    timeoutMs: 60_000,
    input: z.object({
      after: position.default(0),
      limit: z.number().int().min(1).max(5000).default(100),
      stream: z.string().optional(),
      types: z.array(z.string()).optional(),
      waitSeconds: z
        .number()
        .min(0)
        .max(30)
        .optional()
        .describe("If nothing is new, wait this long for more"),
    }),
    output: z.object({
      events: z.array(
        z.object({
          position,
          stream: z.string(),
          type: z.string(),
          data: z.unknown(),
          at: z.number(),
          actor: z.string(),
          traceId: z.string(),
        }),
      ),
      position,
      head: position,
    }),
  },
  positions: {
    description: "The newest log position of every space.",
    kind: "read",
    scope: "owner",
    input: nothing,
    output: z.object({ positions: z.array(z.object({ space: z.string(), position })) }),
  },
  projections: {
    description: "List the read models and the followers of other logs, as this space sees them.",
    kind: "read",
    scope: "admin",
    input: nothing,
    output: z.object({
      head: position,
      projections: z.array(z.object({ name: z.string(), version: z.number() })),
      followers: z.array(
        z.object({ name: z.string(), source: z.string(), position, lag: z.number().optional() }),
      ),
    }),
  },
  rebuild: {
    description: "Replay the log into fresh read models and swap them in. Reads and writes go on meanwhile.",
    kind: "write",
    scope: "owner",
    timeoutMs: REPLAY_TIMEOUT_MS,
    input: projectionChoice,
    output: z.object({ rebuilt: z.array(z.string()) }),
  },
  verify: {
    description: "Check the log for gaps, and compare the read models with a fresh replay.",
    kind: "read",
    scope: "owner",
    timeoutMs: REPLAY_TIMEOUT_MS,
    input: projectionChoice,
    output: z.object({ faults: z.array(z.string()) }),
  },
} as const;

const packed = z.string().describe("Events as JSON lines, gzipped, in base64");

const backupDeclarations = {
  backup_positions: {
    ...logDeclarations.positions,
    description: "The newest log position of every space, checked against the log, for `shoal backup`.",
  },
  backup_page: {
    description: "Read part of any space's log as it is stored, for `shoal backup`.",
    kind: "read",
    scope: "owner",
    input: z.object({ space: z.string(), after: position }),
    output: z.object({ packed, position, head: position }),
  },
  restore_state: {
    description: "Tell whether a backup can be restored here.",
    kind: "read",
    scope: "owner",
    input: nothing,
    output: z.object({
      used: z.boolean(),
      backup: z.number().optional(),
      unfinished: z.boolean(),
      eventVersions: z.record(z.string(), z.number()),
    }),
  },
  restore_page: {
    description:
      "Append part of a backup, for `shoal restore`. The service takes no other writes until the restore is finished.",
    kind: "write",
    scope: "owner",
    // The largest event, a tool's result of 7 MB, may hardly compress. NATS carries 8 MiB.
    maxBytes: 8_200_000,
    input: z.object({ space: z.string(), backup: z.int32(), packed }),
    output: z.object({ head: position }),
  },
  restore_finish: {
    description: "End a restore, and open the service for writes.",
    kind: "write",
    scope: "owner",
    input: nothing,
    output: nothing,
  },
} as const;

const maskDeclarations = {
  mask: {
    description: "Apply today's masker to the logs of every space, for `shoal mask`. It cannot be undone.",
    kind: "write",
    scope: "owner",
    timeoutMs: REPLAY_TIMEOUT_MS,
    input: z.object({ dry_run: z.boolean().default(false).describe("Only count") }),
    output: z.object({ items: z.number(), events: z.number(), masks: z.number() }),
  },
  mask_finish: {
    description: "Make read models and indexes anew, once every service has masked its log.",
    kind: "write",
    scope: "owner",
    timeoutMs: REPLAY_TIMEOUT_MS,
    input: nothing,
    output: nothing,
  },
} as const;

/** What every service answers about its log, keyed by the part of the name after `<service>_`. */
export type LogDeclarations = typeof logDeclarations;
export type BackupDeclarations = typeof backupDeclarations;
export type MaskDeclarations = typeof maskDeclarations;
type Shared = LogDeclarations & BackupDeclarations & MaskDeclarations;

type Named<Service extends ServiceName> = {
  [Name in keyof Shared as `${Service}_${Name}`]: Operations<Shared>[Name];
};

export function logOperations<Service extends ServiceName>(...services: Service[]): Named<Service> {
  const shared = Object.entries({ ...logDeclarations, ...backupDeclarations, ...maskDeclarations });
  const each = services.map((service) =>
    defineOperations(
      service,
      Object.fromEntries(shared.map(([name, declaration]) => [`${service}_${name}`, declaration])),
    ),
  );
  return Object.assign({}, ...each);
}
