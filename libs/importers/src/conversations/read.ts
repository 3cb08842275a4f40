import { type InputFile, unreadable } from "../files/input-file.ts";
import type { JsonEntry, JsonFault } from "../files/json-values.ts";
import type { Format, ReadResult } from "./format.ts";
import { type Json, objectOf } from "./json.ts";

/** A file with more is not what its first lines made it seem. */
const MAX_BAD_LINES = 10_000;

export type Finding = { where: string } & (ReadResult | JsonFault);

/** The conversations among a file's values, and the values that could not be read. */
export async function* readConversations(
  format: Format,
  entries: AsyncIterable<JsonEntry>,
  file: InputFile,
): AsyncGenerator<Finding> {
  if ("readOne" in format) {
    for await (const entry of entries) {
      if ("fault" in entry) yield entry;
      else if (format.recognises(entry.value)) yield { where: entry.where, ...format.readOne(entry.value) };
      else yield { where: entry.where, fault: "It is not a conversation like the others in this file." };
    }
    return;
  }

  const faults: Finding[] = [];
  async function* lines(): AsyncGenerator<Json> {
    for await (const entry of entries) {
      if (!("fault" in entry)) yield objectOf(entry.value);
      else if (faults.push(entry) > MAX_BAD_LINES)
        throw unreadable(`More than ${MAX_BAD_LINES} of its lines are not JSON.`);
    }
  }
  yield { where: "", ...(await format.readAll(lines(), file)) };
  yield* faults;
}
