import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { ShoalError } from "@shoal/contracts";
import { HOUR_MS } from "@shoal/contracts/time";
import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import type { SwarmContext } from "../context.ts";
import { systemOrigin } from "../events.ts";
import { isMysis, type Mysis } from "../members/member.ts";
import { membersById } from "../members/queries.ts";
import { TOPICS } from "../wakeups.ts";
import { claimRun } from "./commands.ts";
import {
  dropLease,
  dropOldLeases,
  liveRunners,
  type RunningMysis,
  renewLease,
  runningMyses,
} from "./queries.ts";
import { MysisRun } from "./run.ts";
import type { ToolSession } from "./session.ts";
import { TokenSigner } from "./tokens.ts";

const RENEWALS_PER_LEASE = 5;
/** A single process loses no wake-up, so this only picks up a run that a fault ended. */
const EMBEDDED_REVIEW_MS = 30_000;
const MAX_SESSIONS = 1000;

interface Slot {
  /** Set once the claim has been won. */
  run?: { number: number; work: MysisRun };
  ended: Promise<void>;
}

/** Keeps this replica's runs in line with the log: it claims its share of the myses that have no live runner. */
export class Supervisor {
  readonly #id = randomUUID();
  readonly #tokens: TokenSigner;
  readonly #slots = new Map<string, Slot>();
  /** Kept between runs, so that a mounted server sees one client. A session holds no connection, so none is closed. */
  readonly #sessions = new LRUCache<string, ToolSession>({ max: MAX_SESSIONS });
  readonly #oneReviewAtATime = pLimit(1);
  #reviewIsQueued = false;
  #stopping = false;

  constructor(private readonly context: SwarmContext) {
    const { wakeups, every, database, config } = context;
    this.#tokens = new TokenSigner(context);
    wakeups.on(TOPICS.runs, () => this.queueReview());
    if (database.embedded) {
      every(EMBEDDED_REVIEW_MS, async () => this.queueReview());
      return;
    }
    const { leaseSeconds } = config.swarm;
    every(HOUR_MS, () => dropOldLeases(database.db));
    every((leaseSeconds * 1000) / RENEWALS_PER_LEASE, async () => {
      await renewLease(database.db, this.#id, leaseSeconds);
      this.queueReview();
    });
  }

  async stop(): Promise<void> {
    const { database, wakeups } = this.context;
    this.#stopping = true;
    await this.#oneReviewAtATime(() => {});
    const slots = [...this.#slots.values()];
    for (const { run } of slots) run?.work.windDown();
    await Promise.all(slots.map(({ ended }) => ended));

    await dropLease(database.db, this.#id).catch(this.report);
    wakeups.notify([TOPICS.runs]);
  }

  private readonly report = (err: unknown): void => this.context.logger.error({ err }, "supervision failed");

  private queueReview(): void {
    if (this.#reviewIsQueued) return;
    this.#reviewIsQueued = true;
    this.#oneReviewAtATime(() => this.review()).catch(this.report);
  }

  private async review(): Promise<void> {
    this.#reviewIsQueued = false;
    if (this.#stopping) return;
    const { db, embedded } = this.context.database;
    // Taken before the read: a run that is claimed meanwhile would look superseded.
    const before = [...this.#slots].map(([id, { run }]) => ({ id, run }));
    const [wanted, live] = await Promise.all([runningMyses(db), embedded ? [this.#id] : liveRunners(db)]);

    const mine = new Map(wanted.filter(({ runner }) => runner === this.#id).map(({ id, run }) => [id, run]));
    for (const { id, run } of before) if (run && mine.get(id) !== run.number) run.work.abort();
    for (const mysis of wanted)
      if (!this.#slots.has(mysis.id) && this.shouldClaim(mysis, live)) this.launch(mysis);
  }

  private shouldClaim({ id, runner }: RunningMysis, live: readonly string[]): boolean {
    if (runner && live.includes(runner)) return runner === this.#id;
    // Ids are random, so each replica reaches the same even split by itself.
    return live[Number.parseInt(id.slice(0, 8), 16) % live.length] === this.#id;
  }

  private launch(wanted: RunningMysis): void {
    const slot: Slot = { ended: Promise.resolve() };
    this.#slots.set(wanted.id, slot);
    // The mysis may have been started again while this run held its slot. After a fault, the timer is soon enough.
    slot.ended = this.claimAndRun(wanted, slot)
      .finally(() => this.#slots.delete(wanted.id))
      .then(() => this.queueReview(), this.report);
  }

  private async claimAndRun({ space, id, run }: RunningMysis, slot: Slot): Promise<void> {
    const { store } = this.context;
    const number = await store
      .execute(claimRun, { id, run, runner: this.#id }, systemOrigin(space))
      .catch((error) => {
        if (!(error instanceof ShoalError)) throw error;
      });
    const [mysis] = await membersById(store.db, space, [id]);
    if (!mysis || !isMysis(mysis) || mysis.run !== number || !mysis.runner) return;
    const work = new MysisRun(this.context, space, mysis, await this.sessionOf(space, mysis));
    if (this.#stopping) return;
    slot.run = { number, work };
    // A stop that came while the claim was under way found no run to abort.
    this.queueReview();
    await work.work(this.context.providers);
  }

  private async sessionOf(space: string, mysis: Mysis): Promise<ToolSession> {
    // The MCP client is loaded only on a server that runs a mysis.
    const { ToolSession } = await import("./session.ts");
    const known = this.#sessions.get(mysis.id);
    const sameGrant = known && isDeepStrictEqual(known.grant, mysis.settings.grant);
    const session = sameGrant
      ? known
      : new ToolSession(this.context, mysis.settings.grant, () => this.#tokens.for(space, mysis));
    this.#sessions.set(mysis.id, session);
    return session;
  }
}
