import type { ProviderConfig } from "@shoal/config";
import { failure, ShoalError } from "@shoal/contracts/problem";
import { connect, type ModelConnection } from "./apis.ts";
import { type Clock, systemClock, withDeadline } from "./clock.ts";
import { type Context, type ContextLimits, contextTokens, fitContext } from "./context.ts";
import { faultOf } from "./faults.ts";
import { type AssistantMessage, type Usage, withoutReasoning } from "./messages.ts";
import { ollamaWindow } from "./ollama.ts";
import { type Quirks, quirkIn, refusesReasoning } from "./quirks.ts";
import { messageTokens } from "./tokens.ts";
import { type Delta, fromWire, type Generated, generateStreaming, toWire } from "./wire.ts";

export type { Delta };

/** A provider of the config file. `apiKey` wins over `apiKeyEnv`. */
export type ProviderSettings = ProviderConfig & { apiKey?: string };

export interface CompleteOptions extends ContextLimits {
  /** These two override the provider's own. */
  model?: string;
  temperature?: number;
  /** Keeps a request smaller than the model's window would. */
  maxContextTokens?: number;
  signal?: AbortSignal;
  /** If set, the reply is streamed. */
  onDelta?(delta: Delta): void;
  /** Hears of each wait before it starts, also of one that another user of the provider was told to keep. */
  onWait?(wait: { cause: string; until: number }): void;
}

export interface Completion {
  message: AssistantMessage;
  /** Estimated, where the provider does not say. */
  usage: Usage;
  /** The reply hit the limit on output tokens. */
  truncated: boolean;
}

export interface ProviderHooks {
  clock?: Clock;
  /** Hears of each `Retry-After`, to tell other processes. */
  onHold?(until: number): void;
}

const DEFAULT_CONTEXT_TOKENS = { "openai-compatible": 32_768, anthropic: 200_000 };
const DEFAULT_RETRY_SECONDS = [5, 10, 15];
const MAX_DEFAULT_REPLY_TOKENS = 8192;
const REQUEST_TIMEOUT_MS = 10 * 60_000;

/** One source of completions. Share it among its users: a `Retry-After` then holds back all of them. */
export class Provider {
  /** The tokens that a request may take, which leaves room for the reply. */
  readonly budget: number;
  readonly #replyTokens: number;
  readonly #clock: Clock;
  /** By model, as its refusals have shown them. */
  readonly #quirks = new Map<string, Quirks>();
  /** By model, where the server was found to give less than the settings say. */
  readonly #actualWindows = new Map<string, number>();
  readonly #connections = new Map<string, Promise<ModelConnection>>();
  #heldUntil = 0;

  constructor(
    readonly settings: ProviderSettings,
    private readonly hooks: ProviderHooks = {},
  ) {
    const window = settings.contextTokens ?? DEFAULT_CONTEXT_TOKENS[settings.kind];
    this.#replyTokens = settings.maxOutputTokens ?? replyShareOf(window);
    this.budget = window - this.#replyTokens;
    this.#clock = hooks.clock ?? systemClock;
  }

  /** No request is sent before this time, as a `Retry-After` asked. */
  get heldUntil(): number {
    return this.#heldUntil;
  }

  holdUntil(time: number): void {
    this.#heldUntil = Math.max(this.#heldUntil, time);
  }

  /** Asks for one reply, showing the model as much of `whole` as fits. */
  async complete(whole: Context, options: CompleteOptions = {}): Promise<Completion> {
    const { signal, onDelta, onWait } = options;
    const apiKey = this.apiKey();
    const name = options.model ?? this.settings.model;
    let budget = Math.min(this.budget, options.maxContextTokens ?? Infinity);
    let shown = false;
    const show = (delta: Delta): void => {
      shown = true;
      onDelta?.(delta);
    };
    let wait = { cause: "", until: 0 };
    for (let attempt = 0; ; attempt++) {
      const context = this.fit(whole, name, budget, options);
      while (this.#clock.now() < Math.max(wait.until, this.#heldUntil)) {
        if (this.#heldUntil > wait.until)
          wait = { cause: "The provider asked for a pause", until: this.#heldUntil };
        onWait?.(wait);
        await this.#clock.sleep(wait.until - this.#clock.now(), signal);
      }
      try {
        const generated = await this.request(name, apiKey, context, { ...options, onDelta: onDelta && show });
        const wasCut = generated.providerMetadata?.ollama && (await this.wasCutByOllama(name, context));
        if (!wasCut || shown) return completionOf(generated, context);
      } catch (error) {
        signal?.throwIfAborted();
        if (error instanceof ShoalError) throw error;
        const now = this.#clock.now();
        const { kind, description, retryAfterMs } = faultOf(error, apiKey, now);
        if (retryAfterMs) {
          this.holdUntil(now + retryAfterMs);
          this.hooks.onHold?.(this.#heldUntil);
        }
        const seconds = (this.settings.retrySeconds ?? DEFAULT_RETRY_SECONDS)[attempt];
        // Text that was shown cannot be taken back.
        if (kind === "permanent" || shown || seconds === undefined)
          throw failure("unavailable", "model_failed", `The model ${name} failed: ${description}`);
        // Our count of tokens is an estimate, and the provider has the last word.
        if (kind === "overflow") budget = Math.floor(contextTokens(context) * 0.7);
        else wait = { cause: description, until: now + (retryAfterMs ?? seconds * 1000) };
      }
    }
  }

  private fit(whole: Context, model: string, budget: number, limits: ContextLimits): Context {
    const window = this.#actualWindows.get(model);
    if (!window) return fitContext(whole, budget, limits);
    try {
      return fitContext(whole, Math.min(budget, window - replyShareOf(window)), limits);
    } catch {
      // The next request finds out whether the user has followed this advice.
      this.#actualWindows.delete(model);
      throw failure(
        "too_large",
        "context_too_small",
        `Ollama gives ${model} ${window} tokens of context, too few for the instructions and tools. Restart it with a higher OLLAMA_CONTEXT_LENGTH, or use fewer tools.`,
      );
    }
  }

  private async wasCutByOllama(model: string, context: Context): Promise<boolean> {
    const window = await ollamaWindow(this.settings.endpoint ?? "", model);
    if (!window) return false;
    this.#actualWindows.set(model, window);
    return contextTokens(context) > window;
  }

  /** A request that is refused for its form is sent again at once, in a form that the model takes. */
  private async request(
    name: string,
    apiKey: string | undefined,
    context: Context,
    options: CompleteOptions,
  ): Promise<Generated> {
    const { onDelta, signal, temperature = this.settings.temperature } = options;
    const maxOutputTokens =
      this.settings.kind === "anthropic" ? this.#replyTokens : this.settings.maxOutputTokens;
    let { messages } = context;
    for (;;) {
      const quirks = this.#quirks.get(name) ?? new Set();
      const { model, prepare } = await this.connectionTo(name, quirks, apiKey);
      try {
        return await withDeadline(REQUEST_TIMEOUT_MS, signal, async (abortSignal) => {
          const call = prepare({
            ...toWire({ ...context, messages }),
            maxOutputTokens,
            temperature,
            abortSignal,
          });
          return onDelta ? generateStreaming(model, call, onDelta) : model.doGenerate(call);
        });
      } catch (error) {
        const { kind, description } = faultOf(error, apiKey, this.#clock.now());
        if (kind !== "permanent") throw error;
        const quirk = quirkIn(description, quirks);
        if (quirk) this.#quirks.set(name, new Set([...quirks, quirk]));
        else if (refusesReasoning(description) && messages === context.messages) {
          // A proxy may refuse the request to drop stale thinking, and with no thinking there is none to drop.
          this.#quirks.set(name, new Set([...quirks].filter((each) => each !== "binds-thinking")));
          messages = messages.map(withoutReasoning);
        } else throw error;
      }
    }
  }

  /** The SDK builds its schemas anew for each model object, which would be a tenth of an agent's step. */
  private connectionTo(model: string, quirks: Quirks, apiKey?: string): Promise<ModelConnection> {
    const key = JSON.stringify([model, apiKey, ...quirks]);
    const connection = this.#connections.get(key) ?? connect(this.settings, model, quirks, apiKey);
    this.#connections.set(key, connection);
    return connection;
  }

  private apiKey(): string | undefined {
    const { kind, endpoint, apiKey, apiKeyEnv } = this.settings;
    // The key in the default variable goes only to the default endpoint.
    const variable = apiKeyEnv ?? (kind === "anthropic" && !endpoint ? "ANTHROPIC_API_KEY" : undefined);
    if (apiKey || !variable) return apiKey;
    const key = process.env[variable]?.trim();
    if (key) return key;
    throw failure(
      "invalid",
      "missing_api_key",
      `The provider's key is missing: set ${variable}. For a mysis, set it where the server starts, and run: shoal restart`,
    );
  }
}

function replyShareOf(window: number): number {
  return Math.min(Math.floor(window / 4), MAX_DEFAULT_REPLY_TOKENS);
}

function completionOf(generated: Generated, context: Context): Completion {
  const { usage, finishReason } = generated;
  const message = fromWire(generated);
  return {
    message,
    usage: {
      inputTokens: usage.inputTokens.total || contextTokens(context),
      outputTokens: usage.outputTokens.total || messageTokens(message),
    },
    truncated: finishReason.unified === "length",
  };
}
