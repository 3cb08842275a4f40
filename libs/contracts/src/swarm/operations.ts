import { z } from "zod";
import { repoToStore } from "../memory/fields.ts";
import { defineOperations } from "../operation.ts";
import { erasePerson } from "../person-erasure.ts";
import { asMember, count, label, oneLine, prose, sender, time, toMember } from "./fields.ts";
import { taskOperations } from "./task-operations.ts";

export const MAX_WAIT_SECONDS = 50;
/** Measured as JSON, so that any one message or task fits in a reply over MCP. */
export const MAX_MESSAGE_CHARS = 32_000;
const WAITING_TIMEOUT_MS = (MAX_WAIT_SECONDS + 15) * 1000;

export const MYSIS_STATES = ["running", "idle", "stopped", "errored"] as const;

const name = oneLine(64);
const position = z.number().int().min(0);
const nothing = z.object({});
const waitSeconds = z
  .number()
  .min(0)
  .default(0)
  .transform((seconds) => Math.min(seconds, MAX_WAIT_SECONDS));

const whichMysis = { mysis: label.describe("A name or id") };
const budget = z.object({ turns: count, tokens: count });

const settings = {
  instructions: z.string().max(MAX_MESSAGE_CHARS).optional(),
  provider: label.optional().describe("A provider of the config file"),
  model: label.optional(),
  temperature: z.number().min(0).max(2).optional(),
  toolsets: z
    .array(label)
    .max(100)
    .optional()
    .describe("Toolsets, mounted servers or single tools. `default` stands for the usual ones"),
  held_tools: z
    .array(label)
    .max(100)
    .optional()
    .describe(
      "Globs of tools whose calls wait for the commander's approval. Only the commander changes them",
    ),
  budget: z
    .object({ turns: count.min(1), tokens: count.min(1) })
    .partial()
    .optional(),
};

const member = z.object({
  id: z.string(),
  name: z.string(),
  person: z.string().optional().describe("Whom it acts for, unless that is the owner"),
  kind: z.enum(["hosted", "outside"]),
  state: z.enum(MYSIS_STATES),
  last_error: z.string().optional(),
  parked: z.string().optional().describe("Which budget stopped it"),
  rate_limited_until: z.string().optional().describe("Its provider asked it to wait until then"),
  provider: z.string().optional(),
  model: z.string().optional(),
  instructions: z.string().optional(),
  toolsets: z.array(z.string()).optional(),
  held_tools: z.array(z.string()).optional(),
  waits_for: z.string().optional().describe("The gate that holds its tool call"),
  unread: count,
  budget: budget.optional(),
  spent: budget.describe("Since its budget was last renewed"),
  usage: z.object({ turns: count, input_tokens: count, output_tokens: count }).describe("In all"),
  created_at: time,
  active_at: time,
});

const entry = z.object({
  position,
  at: time,
  mysis: sender,
  kind: z.enum(["message", "reply", "result", "state"]),
  content: z.string(),
  cut: z.boolean().optional().describe("The content is only the start"),
  from: sender.optional(),
  broadcast: z.boolean().optional(),
  reasoning: z.string().optional(),
  tool_calls: z.array(z.object({ id: z.string(), name: z.string(), arguments: z.string() })).optional(),
  tool: z.string().optional(),
  is_error: z.boolean().optional(),
});

const search = {
  ...asMember,
  query: z.string().max(1000),
  limit: z
    .number()
    .default(0)
    .transform((limit) => (limit >= 1 ? Math.min(Math.floor(limit), 100) : 20)),
};

const hit = z.object({
  role: z.enum(["user", "assistant", "tool"]),
  source: z.enum(["direct", "broadcast", "llm", "tool"]),
  content: z.string(),
  reasoning: z.string().optional(),
  at: time,
});

const paths = z.array(oneLine(500)).max(100);
const reservation = z.object({ repo: z.string(), path: z.string(), holder: sender, until: time });

export type MemberView = z.output<typeof member>;
export type EntryView = z.output<typeof entry>;
export type Hit = z.output<typeof hit>;
export type ReservationView = z.output<typeof reservation>;

export const swarmOperations = defineOperations("swarm", {
  swarm_create: {
    description: "Create a hosted mysis. It is idle until it is started or gets a message.",
    kind: "write",
    input: z.object({ name, ...settings }),
    output: member,
  },
  swarm_configure: {
    description: "Change a mysis's settings. Those left out stay as they are.",
    kind: "write",
    input: z.object({ ...whichMysis, ...settings }),
    output: member,
  },
  swarm_start: {
    description: "Start a mysis, clear its error and renew its budget.",
    kind: "write",
    input: z.object(whichMysis),
    output: member,
  },
  swarm_stop: {
    description: "Stop a mysis and cancel its open tool calls. It refuses messages until it is started.",
    kind: "write",
    input: z.object(whichMysis),
    output: member,
  },
  swarm_delete: {
    description:
      "Remove a member or a guest, and free its name, place, claims and reservations. Its transcript stays until it is erased.",
    kind: "write",
    input: z.object(whichMysis),
    output: sender,
  },
  swarm_erase: {
    description: "Destroy a member with its transcript, or a task, for good.",
    kind: "write",
    scope: "admin",
    input: z.object({ id: label }),
    output: z.object({ id: z.string() }),
  },
  swarm_erase_person: erasePerson,
  swarm_renew: {
    description: "Renew every budget, and start the myses that a budget parked.",
    kind: "write",
    input: nothing,
    output: z.object({ started: z.array(z.string()) }),
  },
  swarm_status: {
    description: "Every member in order of creation, with its state, budget and usage.",
    kind: "read",
    input: z.object(asMember),
    output: z.object({
      ...toMember,
      members: z.array(member),
      max_myses: count,
      providers: z.array(z.string()),
      mission: z.string().optional().describe("The commander's newest broadcast"),
      budget,
      spent: budget,
    }),
  },
  swarm_transcript: {
    description:
      "Messages, replies, tool results and changes of state, oldest first: the newest ones, or those after or before a position.",
    kind: "read",
    timeoutMs: WAITING_TIMEOUT_MS,
    input: z.object({
      mysis: label.optional().describe("A name or id. Default: the whole swarm"),
      after: position.optional(),
      before: position.optional(),
      limit: z.number().int().min(1).max(200).default(50),
      wait_seconds: waitSeconds.describe("How long to wait if there is nothing yet"),
    }),
    output: z.object({ entries: z.array(entry), more: z.boolean() }),
  },
  swarm_send: {
    description: "Put a message in a member's inbox, or the commander's. An idle mysis wakes.",
    kind: "write",
    input: z.object({ ...whichMysis, message: prose(MAX_MESSAGE_CHARS), ...asMember }),
    output: z.object({ to: sender, ...toMember }),
  },
  swarm_broadcast: {
    description: "Send a message to every other idle or running member. The commander's becomes the mission.",
    kind: "write",
    input: z.object({ message: prose(MAX_MESSAGE_CHARS), ...asMember }),
    output: z.object({
      ...toMember,
      recipients: count,
      skipped: z.array(z.string()).optional().describe("The myses that hold scopes which the sender lacks"),
    }),
  },
  swarm_search: {
    description: "The newest messages or reasoning of a member that hold a text, oldest first.",
    kind: "read",
    input: z.object({ ...whichMysis, in: z.enum(["messages", "reasoning"]).default("messages"), ...search }),
    output: z.object({ hits: z.array(hit), ...toMember }),
  },
  swarm_search_broadcasts: {
    description: "The newest distinct broadcasts that hold a text, oldest first.",
    kind: "read",
    input: z.object(search),
    output: z.object({ hits: z.array(hit), ...toMember }),
  },
  swarm_join: {
    description:
      "Join as an outside member. The same token and name resume the same inbox and claims, and retire the earlier key.",
    kind: "write",
    input: z.object({ name }),
    output: z.object({ id: z.string(), member_key: z.string(), ...toMember }),
  },
  swarm_inbox: {
    description:
      "The caller's messages; each comes again until `after` has passed it. A member's wait also ends when a task becomes ready.",
    kind: "read",
    timeoutMs: WAITING_TIMEOUT_MS,
    input: z.object({ after: position.optional(), wait_seconds: waitSeconds, ...asMember }),
    output: z.object({
      messages: z.array(
        z.object({ position, from: sender, text: z.string(), broadcast: z.boolean().optional(), at: time }),
      ),
      ready: z
        .array(z.object({ id: z.string(), title: z.string() }))
        .optional()
        .describe("After a wait: the first tasks that the caller can claim"),
      after: position.describe("Pass it to the next call"),
      more: z.boolean(),
      read_through: position
        .optional()
        .describe("For the commander: the last message that it marked as read"),
      unread: count.optional().describe("For the commander: how many messages came after that one"),
    }),
  },
  swarm_mark_read: {
    description:
      "Mark the caller's messages as read, up to one of them. Only this moves the commander's mark, which reading leaves alone.",
    kind: "write",
    input: z.object({ through: position.describe("The position of a message"), ...asMember }),
    output: nothing,
  },
  swarm_reserve: {
    description:
      "Lease files of a repository: all of the paths, or none if another member holds one. Reserving again renews.",
    kind: "write",
    input: z.object({
      repo: repoToStore,
      paths: paths.default([]).describe("Files, folders or globs, from the repository's root"),
      lease_seconds: z.number().min(1).max(86_400).default(3600),
      release: z.boolean().default(false).describe("Give these paths back, or all if none is named"),
      ...asMember,
    }),
    output: z.object({ reserved: z.array(z.object({ path: z.string(), until: time })), ...toMember }),
  },
  swarm_reservations: {
    description: "The files that members other than the caller have reserved.",
    kind: "read",
    input: z.object({
      repo: repoToStore.optional(),
      paths: paths.optional().describe("Only the reservations that overlap these"),
      ...asMember,
    }),
    output: z.object({ reservations: z.array(reservation), ...toMember }),
  },
  ...taskOperations,
});
