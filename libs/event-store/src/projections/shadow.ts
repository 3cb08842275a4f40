import { getTableName, sql } from "drizzle-orm";
import type { PgTable } from "drizzle-orm/pg-core";
import type { Db, Tx } from "../database/database.ts";
import { cloneTable } from "../database/introspection.ts";

/** Copies of a projection's tables in a schema of their own, for a replay to fill. */
export class Shadow {
  readonly #schema: string;
  readonly #tables: string[];
  /** Matches a table of the live schema, quoted or not, but none of its functions. */
  readonly #liveTable: RegExp;

  constructor(
    private readonly liveSchema: string,
    tables: readonly PgTable[],
  ) {
    this.#schema = `${liveSchema}_shadow`;
    this.#tables = tables.map(getTableName);
    this.#liveTable = new RegExp(String.raw`\b${liveSchema}"?\.(?!"?\w+"?\()"?(\w+)`, "i");
  }

  /** A handle whose statements reach the copies. One that would still reach a live table is refused. */
  redirect(tx: Tx): Tx {
    return tx.rewriting((statement) => {
      // Drizzle always writes `"schema"."table"`, and users' text travels as parameters, so this is exact.
      const redirected = this.#tables.reduce(
        (text, table) => text.replaceAll(`"${this.liveSchema}"."${table}"`, `"${this.#schema}"."${table}"`),
        statement,
      );
      const [, live] = this.#liveTable.exec(redirected) ?? [];
      if (live)
        throw new Error(`A replay would reach the live table ${live}, which its projection does not list.`);
      return redirected;
    });
  }

  async create(tx: Db): Promise<void> {
    await this.drop(tx);
    await tx.execute(sql.raw(`create schema ${this.#schema}`));
    for (const table of this.#tables) {
      const { live, copy } = this.namesOf(table);
      await cloneTable(tx, live, copy);
    }
  }

  async analyze(db: Db): Promise<void> {
    for (const table of this.#tables) await db.execute(sql.raw(`analyze ${this.namesOf(table).copy}`));
  }

  async replaceLive(tx: Db): Promise<void> {
    const names = this.#tables.map((table) => this.namesOf(table));
    // While `drop table` waits for a long read, every other statement on the table queues behind it, so it gives up
    // soon. That also ends a deadlock before Postgres would end it by failing the reader.
    await tx.execute(sql`set local lock_timeout = '200ms'`);
    await tx.execute(sql.raw(`drop table ${names.map(({ live }) => live).join(", ")}`));
    for (const { copy } of names)
      await tx.execute(sql.raw(`alter table ${copy} set schema ${this.liveSchema}`));
  }

  /** Names the tables whose rows differ from the live ones. */
  async differences(tx: Db): Promise<string[]> {
    const digest = (name: string): string =>
      `(select (count(*), sum(hashtextextended(whole::text, 0))) from ${name} whole)`;
    const differing: string[] = [];
    for (const table of this.#tables) {
      const { live, copy } = this.namesOf(table);
      const found = await tx.execute(
        sql.raw(`select 1 where ${digest(live)} is distinct from ${digest(copy)}`),
      );
      if (found.length > 0) differing.push(table);
    }
    return differing;
  }

  async exists(db: Db): Promise<boolean> {
    return (await db.execute(sql`select from pg_namespace where nspname = ${this.#schema}`)).length > 0;
  }

  async drop(db: Db): Promise<void> {
    await db.execute(sql.raw(`drop schema if exists ${this.#schema} cascade`));
  }

  private namesOf(table: string): { live: string; copy: string } {
    return { live: `${this.liveSchema}."${table}"`, copy: `${this.#schema}."${table}"` };
  }
}
