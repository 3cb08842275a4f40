// How drizzle's statements reach postgres.js, the driver of both modes.
import { drizzle } from "drizzle-orm/pg-proxy";
import type postgres from "postgres";
import type { Db } from "./database.ts";

const [BIGINT, JSON_TYPE, UNKNOWN, JSONB] = [20, 114, 705, 3802];

export const DRIVER_OPTIONS = {
  onnotice: () => {},
  // We use built-in types alone. To look another up, the driver would open a connection, and PGlite has only one.
  fetch_types: false,
  types: {
    // Positions and counts stay far below 2^53.
    bigint: { to: BIGINT, from: [BIGINT], serialize: String, parse: Number },
    // Drizzle has already serialised it.
    json: { to: JSON_TYPE, from: [JSON_TYPE, JSONB], serialize: String, parse: JSON.parse },
  },
} satisfies postgres.Options<Record<string, postgres.PostgresType>>;

/** With `all`, each row is an array of its values. */
export type Method = "all" | "execute";
export type Send = (text: string, parameters: unknown[], method?: Method) => Promise<unknown[]>;

export function sender(connection: Pick<postgres.Sql, "unsafe" | "typed">, prepare: boolean): Send {
  return (text, parameters, method) => {
    // A value of unknown type lets Postgres infer it. Otherwise the driver asks for the types first, which costs an
    // unprepared statement a round trip on every run.
    const leaveToPostgres = (value: unknown): unknown =>
      typeof value === "string" || typeof value === "number"
        ? connection.typed(String(value), UNKNOWN)
        : value;
    const values = prepare ? parameters : parameters.map(leaveToPostgres);
    const query = connection.unsafe(text, values as never[], { prepare, simple: false });
    return method === "all" ? query.values() : query;
  };
}

/** The driver never drops a prepared statement, and each takes about 150 KB in every connection. */
const MAX_RECURRING_TEXTS = 48;

/** Tells whether a recurring text is among those that stay prepared: the first that were asked for. */
export function preparedTexts(): (text: string) => boolean {
  const texts = new Set<string>();
  return (text) => (texts.size < MAX_RECURRING_TEXTS ? texts.add(text) : texts).has(text);
}

export function drizzleOver(send: Send): Db {
  return drizzle(async (text, parameters, method) => ({ rows: await send(text, parameters, method) }));
}
