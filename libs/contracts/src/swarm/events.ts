import type { Fact } from "../log.ts";

/** The id and the stream of the person in charge: the owner, or a token with `admin`, when it gives no member key. */
export const COMMANDER = "commander";

/** A mysis's token has this and the mysis's id as its own id, which is also the `actor` of its events. */
export const MYSIS_TOKEN_PREFIX = "mysis:";

/**
 * The scopes of the token that wrote a text, apart from the swarm's own, and `person:<name>` unless it was the owner's.
 * Absent if it was the owner's and held them all.
 */
export type WriterScopes = readonly string[] | undefined;

/** Who sent or did something. */
export interface Sender {
  id: string;
  name: string;
}

/** The sender of notices, and the author of what the swarm does by itself. */
export const SHOAL: Sender = { id: "shoal", name: "shoal" };

export interface Budget {
  turns: number;
  tokens: number;
}

export interface MysisSettings {
  instructions: string;
  provider: string;
  /** These three override the config file's. */
  model?: string;
  temperature?: number;
  budget?: Partial<Budget>;
  /** As the operator named them. */
  toolsets: string[];
  /** Globs of the tools whose calls wait for the commander's approval. */
  heldTools?: string[];
  /** What its token carries, and the token that granted it, with that one's limits. */
  grant: {
    scopes: string[];
    tools: string[];
    by: string;
    person?: string;
    expiresAt?: number;
    callsPerSecond?: number;
  };
}

export interface ToolCall {
  id: string;
  name: string;
  arguments: string;
  signature?: string;
}

export interface Mail {
  from: Sender;
  text: string;
  broadcast: boolean;
  /** A mysis's final reply to the recipient's message. */
  isAnswer?: true;
  /** The task that a notice is about. A notice quotes none of its text, which may be erased or withheld. */
  task?: string;
  /** The ready tasks that a notice wakes a mysis for. It is not woken for them again. */
  offers?: string[];
}

/** One who is owed the final reply of a turn. */
export interface Asker {
  id: string;
  broadcast?: true;
}

export interface Prompt {
  text: string;
  through: number;
  count: number;
  /** Default: the commander. Empty if the prompt holds only notices. */
  askers?: Asker[];
}

export interface Reservation {
  repo: string;
  path: string;
  until: number;
}

/** A member's stream is its id. `LifecycleEvent`s alone tell every member's name and state. */
export type LifecycleEvent =
  /** It starts `idle`. */
  | Fact<"MysisCreated", { name: string; settings: MysisSettings }>
  | Fact<"MysisConfigured", { settings: MysisSettings }>
  /** To `running`. */
  | Fact<"MysisStarted", { by: "operator" | "message" }>
  /** To `idle`. */
  | Fact<"MysisIdled", object>
  /** To `stopped`. `reason` says which budget parked it, if one did. */
  | Fact<"MysisStopped", { reason?: string }>
  /** To `errored`. */
  | Fact<"MysisErrored", { error: string }>
  /** An outside member, `running` from now on. It recurs when one comes back. */
  | Fact<"MemberJoined", { name: string; tokenId: string; person?: string }>
  | Fact<"MemberLeft", object>
  /** With `spendingStays`, what it spent still counts against the swarm's budget. */
  | Fact<"MemberDeleted", { spendingStays?: true }>
  /** Erases the stream, which is a member's or a task's. */
  | Fact<"Erased", object>;

export type ActivityEvent =
  /** In the recipient's stream. */
  | Fact<"MessageQueued", Mail>
  /** In the sender's stream. */
  | Fact<"BroadcastSent", { text: string; scopes?: WriterScopes }>
  | Fact<"MemberSeen", object>
  /** Someone has joined under the member's name again, and its earlier keys are void. */
  | Fact<"KeyReplaced", object>
  /** A token acts without a key for the first time. As a guest it has an inbox, and takes no place. */
  | Fact<"GuestArrived", { name: string; person?: string }>
  | Fact<"FilesReserved", { repo: string; paths: string[]; until: number }>
  | Fact<"FilesReleased", { released: Omit<Reservation, "until">[] }>
  /** An outside member has its messages up to this position. */
  | Fact<"InboxRead", { through: number; count: number }>
  /** A replica runs the mysis from now on, and any earlier run's output is void. */
  | Fact<"RunClaimed", { runner: string }>
  /** With no prompt, the turn is a nudge. */
  | Fact<"TurnStarted", { prompt?: Prompt }>
  | Fact<
      "ModelReplied",
      {
        content: string;
        reasoning?: string;
        signature?: string;
        toolCalls?: ToolCall[];
        /** It ends a turn, and goes to the commander's inbox. Any other asker gets a message. */
        isAnswer: boolean;
        /** Whose commander gets the answer, unless the owner's. */
        person?: string;
        provider: string;
        usage: { inputTokens: number; outputTokens: number };
      }
    >
  | Fact<"ToolAnswered", { callId: string; tool: string; content: string; isError: boolean }>
  /** The first open call waits for a gate. */
  | Fact<"CallHeld", { gate: string }>
  /** The held call was approved, and may have run from here on. */
  | Fact<"CallReleased", object>
  /** With `ownOnly`, what it spent still counts against the swarm's budget. */
  | Fact<"BudgetRenewed", { ownOnly?: true }>;

export type MemberEvent = LifecycleEvent | ActivityEvent;

interface TaskChange {
  by: Sender;
  scopes?: WriterScopes;
  notes?: string;
}

export interface TaskFields {
  /** With credentials masked. If it had any, `sealedTitle` keeps them for the swarm. */
  title: string;
  sealedTitle?: string;
  priority: number;
  repo?: string | null;
  dependsOn: string[];
  parent?: string | null;
  /** A member's name. */
  assignee?: string | null;
  labels?: string[];
  notBefore?: number | null;
  /** Set by an import: the other tracker's times, and as JSON its fields that a task has no place for. */
  imported?: { createdAt: number; updatedAt: number; content?: string };
}

export interface NewTask extends TaskFields {
  /** Only the commander resolves it. A `call` is a gate that holds a mysis's tool call. */
  gate?: "task" | "call";
}

/** A task's stream is its id. It is `open` once posted, released or reopened, and again once a claim's `until` passes. */
export type TaskEvent =
  | Fact<"TaskPosted", TaskChange & NewTask>
  /** Holds the fields that change. `brief` replaces the note that came with the task. */
  | Fact<"TaskEdited", TaskChange & Partial<TaskFields> & { brief?: string }>
  /** `writtenAt` is set by an import. */
  | Fact<"TaskCommented", TaskChange & { writtenAt?: number }>
  | Fact<"TaskClaimed", TaskChange & { until: number }>
  | Fact<"TaskReleased", TaskChange>
  /** Its holder has been told that the claim is over. */
  | Fact<"TaskLapsed", TaskChange>
  /** Its `notBefore` has passed. */
  | Fact<"TaskDue", TaskChange>
  /** For a gate, this is the commander's approval. */
  | Fact<"TaskCompleted", TaskChange>
  | Fact<"TaskCancelled", TaskChange>
  /** A gate stays shut, and what waits for it stays blocked. */
  | Fact<"TaskRefused", TaskChange>
  | Fact<"TaskReopened", TaskChange>;

/** A worker that has crashed never lets go, so a claim ends by itself at its `until`. */
export function hasLapsed(until: number, now: number): boolean {
  return until <= now;
}

/** The stream of what belongs to no member or task. Their ids are in lower case, so nobody can erase this one. */
export const WHOLE_SWARM = "Swarm";

export type WholeSwarmEvent =
  /** The commander has read its messages up to this position. */
  | Fact<"CommanderCaughtUp", { through: number }>
  /** What an erased mysis had spent, which still counts against the swarm's budget. */
  | Fact<"SpendingCarriedOver", Budget>
  | Fact<"SwarmBudgetRenewed", object>;

export type SwarmEvent = MemberEvent | TaskEvent | WholeSwarmEvent;
