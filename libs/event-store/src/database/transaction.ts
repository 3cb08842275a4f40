import { PgDialect } from "drizzle-orm/pg-core";
import type postgres from "postgres";
import type { TransactionOptions, Tx } from "./database.ts";
import { drizzleOver, type Method, type Send, sender } from "./driver.ts";

const PLANNING = {
  // Sequential scans are off, because a plan that was made while a table was small would be kept as it grows.
  once: "select set_config('plan_cache_mode', 'force_generic_plan', true), set_config('enable_seqscan', 'off', true)",
  afresh: "set local plan_cache_mode = force_custom_plan",
};

const dialect = new PgDialect();

/** `begin` travels with the first statements and `commit` with the last, so neither costs a round trip. */
export async function transact<Result>(
  sql: postgres.Sql,
  work: (tx: Tx) => Promise<Result>,
  { background, snapshot, planning = background ? "afresh" : undefined }: TransactionOptions = {},
  firstStatement?: string,
): Promise<Result> {
  const connection = await sql.reserve();
  const pipeline = new Pipeline(sender(connection, true));
  try {
    void pipeline.post(`begin isolation level ${snapshot ? "repeatable read" : "read committed"}`);
    if (firstStatement) void pipeline.post(firstStatement);
    if (planning) void pipeline.post(PLANNING[planning]);
    const result = await work(handleOf(pipeline, (text) => text));
    await pipeline.end("commit");
    pipeline.throwFirstFault();
    return result;
  } catch (error) {
    await pipeline.end("rollback");
    throw error;
  } finally {
    connection.release();
  }
}

function handleOf(pipeline: Pipeline, rewrite: (text: string) => string): Tx {
  const db = drizzleOver((text, parameters, method) => pipeline.run(rewrite(text), parameters, method));
  return Object.assign(db, {
    send(statement) {
      if (!statement) return;
      const { sql: text, params } = dialect.sqlToQuery(statement.getSQL());
      void pipeline.post(rewrite(text), params);
    },
    rewriting: (other) => handleOf(pipeline, other),
  } satisfies Pick<Tx, "send" | "rewriting">);
}

/** One transaction's statements. Postgres runs them in order, and after a fault it runs none and commits nothing. */
class Pipeline {
  readonly #answers: Promise<unknown>[] = [];
  readonly #faults: unknown[] = [];
  #ended = false;

  constructor(private readonly send: Send) {}

  /** Sends a statement. The promise never rejects: a fault is kept for whoever waits next. */
  post(text: string, parameters: unknown[] = [], method?: Method): Promise<unknown[]> {
    if (this.#ended) throw new Error("The transaction has ended.");
    this.throwFirstFault();
    return this.track(this.send(text, parameters, method));
  }

  async run(text: string, parameters: unknown[], method?: Method): Promise<unknown[]> {
    const rows = await this.post(text, parameters, method);
    this.throwFirstFault();
    return rows;
  }

  async end(ending: "commit" | "rollback"): Promise<void> {
    if (!this.#ended) void this.track(this.send(ending, []));
    this.#ended = true;
    await Promise.all(this.#answers);
  }

  /** Only the first fault names the cause. Every later one just says that the transaction is aborted. */
  throwFirstFault(): void {
    if (this.#faults.length > 0) throw this.#faults[0];
  }

  private track(sent: Promise<unknown[]>): Promise<unknown[]> {
    const answer = sent.catch((fault) => {
      this.#faults.push(fault);
      return [];
    });
    this.#answers.push(answer);
    return answer;
  }
}
