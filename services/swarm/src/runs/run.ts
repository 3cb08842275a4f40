import { openCalls, type Provider, runTurn, type TurnStep } from "@shoal/agent";
import { systemClock } from "@shoal/agent/clock";
import { ShoalError } from "@shoal/contracts";
import { MYSIS_TOKEN_PREFIX } from "@shoal/contracts/swarm/events";
import { isOutage } from "@shoal/event-store";
import picomatch from "picomatch";
import type { SwarmContext } from "../context.ts";
import { Credentials, MAX_SEALED_MESSAGE_CHARS } from "../credentials.ts";
import { systemOrigin } from "../events.ts";
import { type Mysis, needsOf } from "../members/member.ts";
import { mission, readEntries } from "../transcripts/queries.ts";
import { TOPICS } from "../wakeups.ts";
import { Approvals } from "./approvals.ts";
import { progress } from "./commands.ts";
import { type NextStep, type Report, SUPERSEDED } from "./decide.ts";
import { History } from "./history.ts";
import { NUDGE, promptFrom, systemPrompt } from "./prompts.ts";
import type { Providers } from "./providers.ts";
import type { ToolSession } from "./session.ts";
import { reportOf, shortHash } from "./steps.ts";

const MAX_MODEL_CALLS = 10;
const MAX_PROMPT_MESSAGES = 100;
/** Messages are put to the model together while they take no more than this share of a request. */
const PROMPT_SHARE = 1 / 8;
const RETRY_MS = 1000;
const SHUTDOWN_TIMEOUT_MS = 10_000;

/** One claim on one mysis. It takes turns until the mysis rests, or until the log refuses its run number. */
export class MysisRun {
  readonly #ending = new AbortController();
  readonly #credentials: Credentials;
  readonly #isSnapshot: (toolName: string) => boolean;
  readonly #approvals: Approvals;
  #turnDeadline = 0;
  #windingDown = false;
  #callsAreOpen = false;
  /** With the number of model calls in the turn, this tells one reply's calls from any other's. */
  #turns: number;
  #nudges: number;

  constructor(
    private readonly context: SwarmContext,
    private readonly space: string,
    private readonly mysis: Mysis,
    private readonly session: ToolSession,
  ) {
    this.#credentials = new Credentials(context.secret, space);
    this.#isSnapshot = picomatch(context.config.swarm.snapshotTools.filter(Boolean));
    this.#approvals = new Approvals(context, space, mysis, {
      signal: this.signal,
      record: (report) => this.record(report),
      pause: (wait) => this.pause(wait),
    });
    this.#turns = mysis.turns;
    this.#nudges = mysis.nudges;
  }

  private get signal(): AbortSignal {
    return this.#ending.signal;
  }

  /** Rejects only if the database fails. The mysis is then still `running`, and is claimed again. */
  async work(providers: Providers): Promise<void> {
    try {
      await this.takeTurns(providers.get(this.mysis.settings.provider, this.space));
    } catch (error) {
      if (this.signal.aborted || error === this.context.stopping.reason) return;
      if (isOutage(error)) throw error;
      if (!(error instanceof ShoalError)) this.context.logger.error({ err: error }, "a mysis failed");
      const cause =
        error instanceof ShoalError ? error.message : "The swarm service failed. Its log has the cause.";
      await this.record(reportOf({ error: cause }, this.#credentials));
    }
  }

  abort(): void {
    this.#ending.abort();
  }

  /** Lets tool calls finish, since one that is cut off may be of unknown outcome. Anything else can be redone. */
  windDown(): void {
    this.#windingDown = true;
    if (this.#callsAreOpen) setTimeout(() => this.abort(), SHUTDOWN_TIMEOUT_MS).unref();
    else this.abort();
  }

  private async takeTurns(provider: Provider): Promise<void> {
    const { id, turn } = this.mysis;
    const history = await History.load(
      this.context.store.db,
      this.space,
      id,
      provider.budget,
      this.#credentials.open,
    );
    await this.#approvals.untilResumedCallIsDecided();
    if (turn) await this.takeTurn(provider, history, turn.modelCalls);
    let readThrough = this.mysis.readThrough;
    for (let pause = turn !== null; !this.#windingDown; pause = true) {
      // Before a message is taken from the inbox, there is a session to act on it with.
      await this.session.tools(this.signal);
      const prompt = await this.nextPrompt(readThrough, provider.budget * PROMPT_SHARE, pause);
      if ((await this.record({ kind: "turn", prompt: this.#credentials.seal(prompt) })) === "retry") continue;
      this.signal.throwIfAborted();
      this.#turns++;
      this.#nudges = prompt ? 0 : this.#nudges + 1;
      readThrough = prompt?.through ?? readThrough;
      history.add({ role: "user", content: prompt?.text ?? NUDGE });
      await this.takeTurn(provider, history, 0);
    }
  }

  /** Before a nudge there is a pause, which a message cuts short. */
  private async nextPrompt(
    after: number,
    maxTokens: number,
    pause: boolean,
  ): Promise<ReturnType<typeof promptFrom>> {
    const { wakeups, store, config } = this.context;
    const { space, signal } = this;
    const inbox = this.mysis.id;
    const seconds = pause && this.#nudges < config.swarm.maxNudges ? config.swarm.nudgeSeconds : 0;
    const unread = await wakeups.waitFor({ topics: [TOPICS.inbox(space, inbox)], seconds, signal }, () =>
      readEntries(store.db, space, {
        inbox,
        after,
        limit: MAX_PROMPT_MESSAGES,
        maxChars: MAX_SEALED_MESSAGE_CHARS,
      }),
    );
    signal.throwIfAborted();
    return promptFrom(unread, maxTokens, this.#credentials.open);
  }

  private async takeTurn(provider: Provider, history: History, modelCallsBefore: number): Promise<void> {
    const { store, config } = this.context;
    const { mysis, signal } = this;
    const [tools, newestMission] = await Promise.all([
      this.session.tools(signal),
      mission(store.db, this.space, needsOf(mysis)),
    ]);
    this.#turnDeadline = Date.now() + config.swarm.turnSeconds * 1000;
    let modelCalls = modelCallsBefore;
    this.#callsAreOpen = openCalls(history.messages).length > 0;
    await runTurn({
      provider,
      tools: this.#approvals.guard(tools),
      signal,
      model: mysis.settings.model,
      temperature: mysis.settings.temperature,
      system: this.#credentials.open(systemPrompt(mysis, newestMission, provider.budget)),
      history: history.messages,
      isSnapshot: this.#isSnapshot,
      idempotencyKey: ({ id }) => `${this.#turns}.${modelCalls}.${shortHash(id)}`,
      mayContinue: () => {
        this.#callsAreOpen = false;
        return modelCalls < MAX_MODEL_CALLS && Date.now() < this.#turnDeadline && !this.#windingDown;
      },
      onStep: async (step: TurnStep) => {
        if (step.message.role === "assistant") {
          modelCalls++;
          this.#callsAreOpen = step.message.toolCalls !== undefined;
        }
        await this.record(reportOf(step, this.#credentials));
        history.add(step.message);
      },
    });
  }

  private async pause<Result>(wait: () => Promise<Result>): Promise<Result> {
    const startedAt = Date.now();
    this.#callsAreOpen = false;
    const result = await wait();
    this.#callsAreOpen = true;
    this.#turnDeadline += Date.now() - startedAt;
    return result;
  }

  /** Outlasts an outage of the database, so that a reply or a result is not lost with it. */
  private async record(report: Report): Promise<NextStep> {
    const { store, config } = this.context;
    const { id, run } = this.mysis;
    const key = store.newRetryKey();
    const receipt = key ? { key, fingerprint: "" } : undefined;
    const origin = { ...systemOrigin(this.space, MYSIS_TOKEN_PREFIX + id), receipt };
    for (;;) {
      const next = await store
        .execute(progress, { id, run, report, rules: config.swarm }, origin)
        .catch(nextStepAfter);
      if (next === "end") this.abort();
      if (next) return next;
      await systemClock.sleep(RETRY_MS, this.signal);
    }
  }
}

/** Nothing, if the write is worth trying again. */
function nextStepAfter(error: unknown): NextStep | undefined {
  const code = error instanceof ShoalError && error.problem.code;
  if (code === SUPERSEDED || code === "erased") return "end";
  if (code === "busy" || isOutage(error)) return undefined;
  throw error;
}
