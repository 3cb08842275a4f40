import { z } from "zod";
import { isObject } from "../json.ts";
import { MAX_REQUEST_BYTES } from "../limits.ts";
import { atShortest } from "../mask.ts";
import { MESSAGE_KINDS } from "./events.ts";
import {
  atMost,
  gatheredTags,
  nonBlank,
  noteKey,
  projectId,
  repo,
  source,
  tags,
  timestamp,
  unwrapped,
  uuid,
} from "./fields.ts";
import {
  MAX_HISTORY,
  MAX_MESSAGE_BYTES,
  MAX_MESSAGES,
  MAX_METADATA_BYTES,
  MAX_NOTE_CHARS,
  MAX_REPO_ALIASES,
  MAX_TITLE_CHARS,
} from "./limits.ts";
import type { Replaced } from "./revisions.ts";
import { steps } from "./steps.ts";

const ROLE_ALIASES = new Map([
  ["human", "user"],
  ["user_message", "user"],
  ["ai", "assistant"],
  ["bot", "assistant"],
  ["assistant_message", "assistant"],
]);

const encoder = new TextEncoder();

function fits(text: string, maxBytes: number): boolean {
  return text.length * 3 <= maxBytes || encoder.encode(atShortest(text)).length <= maxBytes;
}

function withoutNulls(
  given: Record<string, unknown>,
  mayBeNull = (_key: string): boolean => false,
): Record<string, unknown> {
  if (!Object.values(given).includes(null)) return given;
  return Object.fromEntries(Object.entries(given).filter(([key, value]) => value !== null || mayBeNull(key)));
}

/** An object schema that takes null for absent, and first lets `respell` turn aliases into fields. */
function lenient<Schema extends z.ZodType>(
  schema: Schema,
  respell = (given: Record<string, unknown>): unknown => given,
): z.ZodType<z.output<Schema>, z.input<Schema>> {
  return z.preprocess((given) => (isObject(given) ? respell(withoutNulls(given)) : given), schema) as never;
}

function joinedText(content: unknown): unknown {
  if (!Array.isArray(content)) return content;
  const texts = content.map((part) => (isObject(part) ? part.text : part));
  return texts.filter((text) => typeof text === "string").join("\n");
}

function withoutLineEnds(text: string): string {
  const isKept = (index: number): boolean => !"\uFEFF\r\n".includes(text.charAt(index));
  let [start, end] = [0, text.length];
  while (start < end && !isKept(start)) start++;
  while (start < end && !isKept(end - 1)) end--;
  return text.slice(start, end);
}

const message = lenient(
  z.object({
    role: z
      .string()
      .trim()
      .toLowerCase()
      .overwrite((role) => ROLE_ALIASES.get(role) ?? role)
      .pipe(z.enum(["user", "assistant", "system", "tool"])),
    text: z
      .string()
      .overwrite(withoutLineEnds)
      .regex(/\S/, "must not be blank")
      .refine((text) => fits(text, MAX_MESSAGE_BYTES), `must be at most ${MAX_MESSAGE_BYTES} bytes`),
    name: z.string().trim().check(atMost(256)).optional().describe("Who spoke"),
    timestamp: timestamp.optional(),
    // Other clients have a `kind` of their own, and a message's unknown keys are ignored.
    kind: z.enum(MESSAGE_KINDS).optional().catch(undefined),
    hash: z.string().optional().describe("Checked if given: sha256: and the hex SHA-256 of role, LF, text"),
  }),
  (given) =>
    typeof given.text === "string" ? given : { ...given, text: joinedText(given.text ?? given.content) },
);

const messages = z.array(message).min(1).max(MAX_MESSAGES);

export const laterMessages = z.array(message).max(MAX_MESSAGES).default([]);

/** Clients may have kept values of their own under such a key. Those are stored, and mean nothing to Shoal. */
function unchecked<Value>(description: string): z.ZodType<Value, Value> {
  return z.any().describe(description);
}

const typedMetadata = {
  tags,
  topics: tags,
  summary: z
    .string()
    .overwrite((text) => text.replace(/\s+/g, " ").trim())
    .check(atMost(2000)),
  save_intent: z.enum(["explicit_user_request", "user_confirmed", "client_auto_save"]),
  timezone: z.string(),
  model: z.string(),
  platform: z.string(),
  agent: z.string(),
  ingestion_method: z.string(),
  contains_code: z.boolean(),
  upstream_thread_id: z
    .string()
    .check(atMost(256))
    .describe("The source's own id: with `source`, it finds the stored conversation"),
  thread_id: z.string().check(atMost(512)),
  parent_conversation_id: uuid,
  related_conversation_ids: z.array(uuid).overwrite((ids) => [...new Set(ids)]),
  repo,
  branch: unchecked<string>("The git branch that it ended on"),
  branches: unchecked<string[]>("Every branch, if it was on several"),
  automated: unchecked<boolean>("true if no person ran it"),
  forked_from: unchecked<string>("The upstream_thread_id that it was resumed or forked from"),
};

export const TYPED_METADATA_KEYS = Object.keys(typedMetadata);

function metadataOf(fields: typeof typedMetadata, maxBytes: number) {
  return z
    .preprocess(
      // A client's own keys may hold null; ours may not.
      (given) => (isObject(given) ? withoutNulls(given, (key) => !(key in fields)) : given),
      z.looseObject(fields).partial(),
    )
    .refine((value) => fits(JSON.stringify(value), maxBytes), `must be at most ${maxBytes} bytes`);
}

/** Whatever was stored can be imported, with all that the server and later saves have added to it. */
const storedMetadata = metadataOf({ ...typedMetadata, tags: gatheredTags }, MAX_REQUEST_BYTES);

const headerFields = {
  id: uuid.optional().describe("Omit it, and the server assigns one"),
  source: source.optional(),
  timestamp: timestamp.optional().describe("When it took place. Default: now"),
  title: nonBlank(MAX_TITLE_CHARS).optional(),
  tags: tags.optional(),
  repo: repo.optional(),
  metadata: metadataOf(typedMetadata, MAX_METADATA_BYTES).optional(),
};

function respellConversation({ conversation, ...given }: Record<string, unknown>): unknown {
  return { ...given, id: given.id ?? given.memory_id, messages: unwrapped(given.messages ?? conversation) };
}

const conversationFields = z
  .strictObject({ ...headerFields, memory_id: uuid.optional(), messages })
  .refine(({ id, memory_id }) => (memory_id ?? id) === id, "id and memory_id differ: give one, or neither");

export const conversation = lenient(conversationFields, respellConversation);
export type Conversation = z.output<typeof conversation>;

export const noteText = nonBlank(MAX_NOTE_CHARS);

function isContinuous({
  messages,
  history = [],
}: {
  messages: unknown[];
  history?: Replaced<unknown>[];
}): boolean {
  return history.every(({ from }, at) => {
    const next = history[at + 1] ?? { from: 0, messages };
    return from < next.from + next.messages.length;
  });
}

const more = z.boolean().optional().describe("Answer with a `cursor`, for a later part");

export const importedConversation = lenient(
  conversationFields
    .safeExtend({
      kind: z.literal("conversation").optional(),
      project_id: projectId.optional(),
      metadata: storedMetadata.optional(),
      steps: steps.optional(),
      more,
      repo_aliases: z
        .array(repo)
        .max(MAX_REPO_ALIASES)
        .optional()
        .describe("The repository's folders and earlier remotes"),
      repo_root_commit: z
        .string()
        .regex(/^[\da-f]{40,64}$/, "must be a commit's full hash")
        .optional(),
      history: z
        .array(z.object({ from: z.number().int().min(0), messages }))
        .max(MAX_HISTORY)
        .optional(),
    })
    .refine(isContinuous, "history: each `from` must be the place of a message in the next revision"),
  respellConversation,
);

/** What follows in a conversation that is too long for one request, or that has grown. */
export const laterPart = z.strictObject({
  cursor: z.string().describe("From the result of the part before"),
  messages: laterMessages,
  steps: steps.default([]).describe("`after` counts from the start of the whole conversation"),
  more,
});

export const importedNote = lenient(
  z.strictObject({
    ...headerFields,
    kind: z.literal("note"),
    metadata: storedMetadata.optional(),
    project_id: projectId.optional(),
    key: noteKey.optional(),
    text: noteText,
    history: z
      .array(z.object({ text: noteText, timestamp }))
      .max(MAX_MESSAGES)
      .optional(),
  }),
);

/** What `memory_import` takes, and `memory_export` gives. */
export type ImportItem = z.input<typeof importedConversation> | z.input<typeof importedNote>;
export type LaterPart = z.input<typeof laterPart>;
export type ImportedConversation = z.output<typeof importedConversation>;
export type ImportedNote = z.output<typeof importedNote>;
