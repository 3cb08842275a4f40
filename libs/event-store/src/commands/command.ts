import type { Fact, Refusal } from "@shoal/contracts";
import type { Db } from "../database/database.ts";

export type Decision<Event extends Fact, Result> = { events: readonly Event[]; result: Result } | Refusal;

export interface Command<Input, State, Event extends Fact, Result> {
  /**
   * Names what the decision depends on. Commands that share a key run one after the other. The rest may share
   * a commit, and then all decide on the state from before it. If two of those write to the same stream, the
   * later one decides again in the next commit.
   */
  keys(input: Input): readonly string[];
  /** One state for each input, in order, read with as few statements as possible. */
  load(tx: Db, space: string, inputs: readonly Input[]): Promise<readonly State[]>;
  /** Pure, and may run more than once. The result is kept in the receipt, so it is small JSON and no secret. */
  decide(state: State, input: Input, now: number): Decision<Event, Result>;
  /** Shares its commit with no other command: for one whose keys are not known until it is loaded. */
  exclusive?: boolean;
  /** For bulk work: its transaction queues behind those that callers wait for, and holds no other command. */
  background?: boolean;
}

/** Only here to infer the types. */
export function defineCommand<Input, State, Event extends Fact, Result>(
  command: Command<Input, State, Event, Result>,
): Command<Input, State, Event, Result> {
  return command;
}

/** Where a command comes from. A handler's `call` is one. */
export interface Origin {
  space: string;
  actor: string;
  traceId: string;
  /**
   * Lets a repeated request get the first one's result without running again. A receipt holds one result, so
   * a handler that runs several commands passes it to only one of them.
   *
   * `fingerprint` is a hash of the input, and is set if the caller chose the key. `resent` marks the bus's second
   * copy of a request. Both are remembered even if the command changes nothing, and a second copy even if it is
   * refused: the first copy may be stuck in a frozen replica, and must do nothing when that wakes.
   */
  receipt?: {
    key: string;
    fingerprint?: string;
    /** The plain hash of the input, which receipts stored by 0.2.1 hold. It is only compared, and never stored. */
    unkeyedFingerprint?: string;
    resent?: boolean;
  };
  /** A command that is cancelled before its turn does not run. */
  readonly signal?: AbortSignal;
}

/** For a call that runs many commands and can safely be repeated. A receipt would cover only one of them. */
export function withoutReceipt({ space, actor, traceId, signal }: Origin): Origin {
  return { space, actor, traceId, signal };
}
