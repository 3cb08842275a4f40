export interface RequestOptions {
  timeoutMs: number;
  signal?: AbortSignal;
}

export interface ResponderContext {
  /** Fires when the caller cancels, or its time is up. */
  readonly signal: AbortSignal;
}

/** A responder never throws. */
export type Responder<Message> = (message: Message, context: ResponderContext) => Promise<unknown>;

/** Carries JSON values and stores nothing. In one process they pass by reference, so neither side may change one. */
export interface Bus {
  /** Whether responders run in other processes, and so may die while their caller lives. */
  readonly distributed: boolean;
  /** Asks one responder of the subject, or throws a `BusError`. */
  request<Reply>(subject: string, message: unknown, options: RequestOptions): Promise<Reply>;
  /** Joins the responders of a subject. The function that it returns leaves them, and waits for work in flight. */
  serve<Message>(subject: string, responder: Responder<Message>): () => Promise<void>;
  /** Reaches every subscriber, at most once. */
  publish(subject: string, message: unknown): void;
  subscribe<Message>(subject: string, listener: (message: Message) => void): () => void;
  /** Resolves once every earlier `serve` and `subscribe` is in force. */
  flush(): Promise<void>;
  close(): Promise<void>;
}

export class BusError extends Error {
  override readonly name = "BusError";

  constructor(readonly reason: "no_responder" | "lost" | "timeout" | "cancelled" | "too_large") {
    super(`bus request failed: ${reason}`);
  }
}
