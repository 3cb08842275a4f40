import { clip, failure, hasScope } from "@shoal/contracts";
import { ACTIVITY_WORKSPACE, ALL_WORKSPACES, DEFAULT_WORKSPACE } from "@shoal/contracts/queries/records";
import { heldScopes } from "@shoal/contracts/swarm/scopes";
import type { Db, EventStore } from "@shoal/event-store";
import type { Call } from "@shoal/service";
import { sql } from "drizzle-orm";
import { LRUCache } from "lru-cache";
import { ACTIVITY_SCOPES } from "../activity/followers.ts";
import { POSTED_BY_MYSIS } from "../activity/tasks.ts";
import type { QueriesEvent } from "../events.ts";
import { invalidQuery } from "../language/ast.ts";
import { type Clock, DATE_FORMS, isRelative, resolveDate, utcOffsetOf } from "../language/dates.ts";
import { partitionOf } from "../model/authors.ts";
import { activity, knowledge, STILL_CURRENT } from "../model/tables.ts";
import type { Shape, View } from "../model/view.ts";
import { events } from "../schema.ts";

const REMEMBERED_BYTES = 4_000_000;
/** About what a shape takes. */
const ITEM_BYTES = 200;

interface Viewpoint {
  workspace?: string;
  asOf?: string | number;
  now?: string;
}

export interface TimedView extends View {
  /** What a request's relative dates count from. */
  clock: Clock;
  /** As `database.adHoc`, for a statement whose text many requests share. */
  recurring: Db;
  /** For what a statement is built from, such as a tag's shapes. `load` is not run again for this key while the log stands still. */
  remember<Item>(key: readonly unknown[], load: () => Promise<Item[]>): Promise<Item[]>;
}

export class Views {
  readonly #remembered = new LRUCache<string, unknown[]>({
    maxSize: REMEMBERED_BYTES,
    sizeCalculation: (items, key) => (items.length + 1) * ITEM_BYTES + 2 * key.length,
  });

  constructor(private readonly store: EventStore<QueriesEvent>) {}

  async open(call: Call, { workspace, asOf, now }: Viewpoint): Promise<TimedView> {
    const { store } = this;
    const { caller, space } = call;
    const clock = clockOf(now);
    const common = {
      database: { db: store.db, adHoc: store.database.adHocFor(call) },
      recurring: store.database.adHocFor(call, { recurring: true }),
      reader: caller,
      clock,
    };
    if (workspace === ACTIVITY_WORKSPACE) {
      if (asOf !== undefined)
        throw invalidQuery(`The workspace ${workspace} keeps no history. Leave out asOf.`);
      const tags = [...ACTIVITY_SCOPES].filter(([, scope]) => hasScope(caller, scope)).map(([tag]) => tag);
      const hiddenTag = heldScopes(caller) && POSTED_BY_MYSIS;
      // It changes with the other services' logs, so our head says nothing about it.
      const remember: TimedView["remember"] = (_key, load) => load();
      return {
        ...common,
        model: activity,
        space,
        position: STILL_CURRENT - 1,
        workspace,
        tags,
        hiddenTag,
        remember,
      };
    }
    const head = await store.head(space);
    const position = asOf === undefined ? head : Math.min(head, await positionAt(store, space, asOf, clock));
    const partition = partitionOf(space, caller.person);
    const remember: TimedView["remember"] = (key, load) =>
      this.remembered(JSON.stringify([partition, head, position, workspace, key]), load);
    const view = { ...common, model: knowledge, space: partition, position, remember };
    if (!workspace || workspace === ALL_WORKSPACES) return view;
    await requireWorkspace(view, workspace);
    return { ...view, workspace };
  }

  private async remembered<Item>(key: string, load: () => Promise<Item[]>): Promise<Item[]> {
    const items = (this.#remembered.get(key) as Item[] | undefined) ?? (await load());
    this.#remembered.set(key, items);
    return items;
  }
}

/** A caller who gives the time gives the zone with it. For any other, the server's zone is the best guess. */
function clockOf(given: string | undefined): Clock {
  const own = { now: Date.now(), utcOffset: new Date().getTimezoneOffset() * -60_000 };
  if (given === undefined) return own;
  return {
    now: dateArgument("now", given, own),
    utcOffset: isRelative(given) ? own.utcOffset : utcOffsetOf(given),
  };
}

export function dateArgument(name: string, text: string, clock: Clock): number {
  const instant = resolveDate(text, clock);
  if (instant === undefined) throw invalidQuery(`${name} is not a date. ${DATE_FORMS}`);
  return isRelative(text) ? instant - clock.utcOffset : instant;
}

async function positionAt(
  { db }: EventStore<QueriesEvent>,
  space: string,
  asOf: string | number,
  clock: Clock,
): Promise<number> {
  const number = /^\d+$/.test(String(asOf)) ? Number(asOf) : undefined;
  // No log is as long as the number of milliseconds that had passed by 1973.
  if (number !== undefined && number < 1e11) return number;
  const instant = Math.min(number ?? dateArgument("asOf", String(asOf), clock), STILL_CURRENT);
  const [last] = await db.execute<{ position: number }>(
    sql`select position from ${events} where space = ${space} and at <= ${instant} order by position desc limit 1`,
  );
  return last?.position ?? 0;
}

async function requireWorkspace(
  { database: { db }, model, space, remember }: TimedView,
  workspace: string,
): Promise<void> {
  const inSpace = sql`from ${model.shapes} where space = ${space}`;
  if (workspace === DEFAULT_WORKSPACE) return;
  const anyShape = sql`select id, workspace, kind, tags, any_case as "anyCase" ${inSpace} and workspace = ${workspace} limit 1`;
  if ((await remember(["any shape"], async () => db.execute<Shape>(anyShape))).length > 0) return;
  const known = await db.execute<{ workspace: string }>(
    sql`select distinct workspace ${inSpace} order by 1 limit 50`,
  );
  const available = [...known.map((row) => row.workspace), ACTIVITY_WORKSPACE];
  const message = `There is no workspace "${clip(workspace, 100)}". There are: ${available.join(", ")}.`;
  throw failure("not_found", "workspace_not_found", message, { available });
}
