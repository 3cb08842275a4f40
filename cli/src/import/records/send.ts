import { randomBytes } from "node:crypto";
import type { Client } from "@shoal/contracts/client";
import { Masker } from "@shoal/contracts/mask";

import type { Request } from "@shoal/contracts/queries/operations";
import { MAX_IMPORT_RECORDS, type RecordContent, valueCount } from "@shoal/contracts/queries/records";
import type { Source } from "@shoal/contracts/queries/source";
import { storableText } from "@shoal/contracts/text";
import { partsOf } from "@shoal/importers/records/fingerprint";
import { checkedRecords } from "./checked.ts";
import { contentPart, digestOfText, placeMark, requireOwnWorkspace, withFingerprint } from "./digests.ts";
import { renamesIn } from "./renames.ts";
import { rowDigest, withStoredNumbers } from "./repeated-rows.ts";

// Small enough that an embedded server's other callers hardly notice one being parsed.
const BATCH_ROWS = 2000;
const BATCH_CHARS = 256 * 1024;
const BATCH_DELETIONS = 200;
const BATCHES_IN_FLIGHT = 3;

export interface SendReport {
  added: number;
  updated: number;
  unchanged: number;
  deleted: number;
  skipped: number;
  masked: number;
  /** Left out, since they were erased. */
  erased: number;
  /** Why each was skipped. */
  warnings: string[];
}

interface SendOptions {
  includeErased?: boolean;
  /** Hears of each stored batch. */
  onProgress?(report: SendReport): void;
}

type Batch = Partial<Pick<Request<"record_import">, "records" | "deletions">>;

/**
 * Makes a workspace hold what the source holds, sending only the differences. Deletions come last, once all
 * else is stored, and never from a source without records.
 */
export async function sendSource(
  call: Client,
  source: Source,
  { includeErased, onProgress }: SendOptions = {},
): Promise<SendReport> {
  const target = { workspace: source.workspace, source: source.kind };
  const report: SendReport = {
    added: 0,
    updated: 0,
    unchanged: 0,
    deleted: 0,
    skipped: 0,
    masked: 0,
    erased: 0,
    warnings: [],
  };
  // A source that knows its changes needs no list of all that is stored.
  const unseen = source.removed ? new Map<string, string | null>() : await storedDigests(call, target);
  requireOwnWorkspace(source, unseen);
  // By their common trace, a record's history tells where this import ended.
  const traceId = randomBytes(16).toString("hex");
  let kept = 0;
  const send = async (batch: Batch): Promise<void> => {
    const counts = await call("record_import", { ...target, ...batch, includeErased }, { traceId });
    for (const outcome of ["added", "updated", "unchanged", "deleted", "erased"] as const)
      report[outcome] += counts[outcome] ?? 0;
    kept += counts.kept ?? 0;
    onProgress?.(report);
  };

  await overlapping(changedBatches(source, unseen, report), send);
  if (source.removed) await overlapping(deletionBatches(source.removed.map(({ id }) => id)), send);
  else if (source.partial && unseen.size > 0)
    report.warnings.push(`Not all could be read, so ${unseen.size} earlier records that it lacks were kept.`);
  else if (report.added + report.updated + report.unchanged > 0)
    await overlapping(deletionBatches([...unseen.keys()]), send);
  if (kept > 0)
    report.warnings.push(`Of its records, ${kept} were changed or deleted in Shoal, and stay so.`);
  return report;
}

async function storedDigests(
  call: Client,
  target: { workspace: string; source: string },
): Promise<Map<string, string | null>> {
  const stored = new Map<string, string | null>();
  for (let after: number | undefined = 0; after !== undefined; ) {
    const page: { digests: [string, string | null][]; next?: number } = await call("record_digests", {
      ...target,
      after,
    });
    for (const [id, digest] of page.digests) stored.set(id, digest);
    after = page.next;
  }
  return stored;
}

/** Takes each id that it meets out of `unseen`, and counts what it does not pass on. */
async function* changedBatches(
  source: Source,
  unseen: Map<string, string | null>,
  report: SendReport,
): AsyncGenerator<Batch> {
  let batch = { records: [] as Required<Batch>["records"], rows: 0, chars: 0 };
  const masker = new Masker();
  const mark = placeMark(source);
  const renames = renamesIn(source, unseen);
  const isTable = source.kind.startsWith("table:");
  const checked = checkedRecords(source, masker);
  for await (const item of isTable ? withStoredNumbers(checked, unseen) : checked) {
    report.masked = masker.count;
    const id = storableText(("skipped" in item ? item.id : item.record.id) ?? "");
    const stored = unseen.get(id);
    unseen.delete(id);
    if ("skipped" in item) {
      report.skipped++;
      report.warnings.push(item.skipped);
      continue;
    }
    const { record, json, fingerprint } = item;
    // Of the fingerprint only the text counts, since a copy of a vault has other files.
    const text = fingerprint && partsOf(fingerprint).text;
    const timeless = { created: 0, updated: 0, doneAt: record.doneAt && 0, fingerprint: text };
    const digest = isTable
      ? rowDigest(item)
      : digestOfText(source.fileTimes ? JSON.stringify({ ...record, ...timeless }) : json);
    if (stored && digest === contentPart(stored)) {
      if (isContent(record)) report.unchanged++;
      continue;
    }
    batch.records.push(
      Object.assign(record, {
        digest: withFingerprint(digest + mark, fingerprint),
        renamedFrom: renames.get(id),
      }),
    );
    batch.rows += 1 + valueCount(record);
    batch.chars += json.length;
    if (batch.records.length < MAX_IMPORT_RECORDS && batch.rows < BATCH_ROWS && batch.chars < BATCH_CHARS)
      continue;
    yield { records: batch.records };
    batch = { records: [], rows: 0, chars: 0 };
  }
  if (batch.records.length > 0) yield { records: batch.records };
}

function isContent({ kind = "content" }: RecordContent): boolean {
  return kind === "content";
}

function* deletionBatches(ids: string[]): Generator<Batch> {
  for (let start = 0; start < ids.length; start += BATCH_DELETIONS)
    yield { deletions: ids.slice(start, start + BATCH_DELETIONS) };
}

/** Reads on while earlier batches are being stored, and stops at the first failure. */
async function overlapping(
  batches: Iterable<Batch> | AsyncIterable<Batch>,
  send: (batch: Batch) => Promise<void>,
): Promise<void> {
  const inFlight: Promise<void>[] = [];
  try {
    for await (const batch of batches) {
      const sending = send(batch);
      // Its failure is met when its turn comes to be awaited.
      sending.catch(() => {});
      if (inFlight.push(sending) >= BATCHES_IN_FLIGHT) await inFlight.shift();
    }
    await Promise.all(inFlight);
  } finally {
    await Promise.allSettled(inFlight);
  }
}
