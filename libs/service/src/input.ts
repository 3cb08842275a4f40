import { clip, failure, MAX_LIST_ITEMS, MAX_OBJECT_KEYS, storable } from "@shoal/contracts";
import { isObject } from "@shoal/contracts/json";
import { z } from "zod";

const MAX_FAULTS_SHOWN = 5;
/** Up to this many values, every fault is looked for, so that a model can mend them all at once. */
const SMALL_INPUT_VALUES = 1000;

/**
 * Validates an operation's input. A top-level null counts as absent, since models send one for "not set".
 * An argument that the schema does not know is refused, since it would not be obeyed.
 */
export function parseInput<Schema extends z.ZodType>(schema: Schema, input: unknown): z.output<Schema> {
  // Describing one fault takes a kilobyte, and a large input may have a million, so checking it stops early.
  const context = { async: false, abortEarly: countValues(input) > SMALL_INPUT_VALUES };
  const value = withoutNulls(storable(input ?? {}));
  refuseUnknownArguments(schema, value);
  // `safeParse` would word every fault. This is its body, with only the first few worded.
  const parsed = schema._zod.run({ value, issues: [] }, context) as z.core.ParsePayload;
  if (parsed.issues.length === 0) return parsed.value as z.output<Schema>;
  const faults = parsed.issues
    .slice(0, MAX_FAULTS_SHOWN)
    .map((issue) => z.core.util.finalizeIssue(issue, context, z.config()))
    .map(({ path, code, message }) => ({ field: path.join("."), rule: code, message }));
  throw invalidInput(faults);
}

function refuseUnknownArguments(schema: z.ZodType, input: unknown): void {
  if (!(schema instanceof z.ZodObject) || !isObject(input)) return;
  const unknown = Object.keys(input).find((name) => !Object.hasOwn(schema.shape, name));
  if (unknown === undefined) return;
  const known = Object.keys(schema.shape).join(", ") || "no arguments";
  const message = `is not an argument of this call, which takes ${known}`;
  throw invalidInput([{ field: unknown, rule: "unrecognized_keys", message }]);
}

function invalidInput(found: { field: string; rule: string; message: string }[]): Error {
  const faults = found.map(({ field, rule }) => ({ field: clip(field, 200), rule }));
  const sentences = found.map(
    ({ field, message }) => (field && `${clip(field, 200)}: `) + clip(message, 500),
  );
  return failure("invalid", "invalid_input", sentences.join("; "), { faults });
}

/** Refuses a list or an object that is longer than any operation takes, before zod looks at each of its items. */
function countValues(value: unknown): number {
  if (typeof value !== "object" || value === null) return 1;
  const items = Array.isArray(value) ? value : Object.values(value);
  if (items.length > (items === value ? MAX_LIST_ITEMS : MAX_OBJECT_KEYS)) {
    const limits = `A list holds at most ${MAX_LIST_ITEMS} items, and an object at most ${MAX_OBJECT_KEYS} keys.`;
    throw failure("too_large", "too_many_items", limits);
  }
  let count = 1;
  for (const item of items) count += countValues(item);
  return count;
}

function withoutNulls(input: unknown): unknown {
  if (!isObject(input)) return input;
  return Object.fromEntries(
    Object.entries(input).filter(([, value]) => value !== null && value !== undefined),
  );
}
