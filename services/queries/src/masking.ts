import { Masker } from "@shoal/contracts/mask";
import { maskedRecord } from "@shoal/contracts/queries/masked";
import type { QueriesEvent } from "./events.ts";
import { normalised } from "./records/changes.ts";

/** The importer's digest is that of the text before, so it goes. The next import updates the record in place. */
export function maskedData(event: QueriesEvent): unknown {
  if (event.type !== "RecordSaved" && event.type !== "ReferencesRenamed") return event.data;
  const record = maskedRecord(event.data.record, new Masker());
  const edited = record.edited?.map((part) => new Masker().text(part));
  return record === event.data.record && `${edited}` === `${record.edited}`
    ? event.data
    : { ...event.data, record: normalised({ ...record, edited }), digest: undefined };
}
