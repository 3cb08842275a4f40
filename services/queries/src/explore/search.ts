import type { Reply, Request } from "@shoal/contracts/queries/operations";
import type { Hit } from "@shoal/contracts/queries/replies";
import { and, or, type SQL, sql } from "drizzle-orm";
import { ANY_TAG, invalidQuery } from "../language/ast.ts";
import type { Clock } from "../language/dates.ts";
import { addressIn, addressOf } from "../model/links.ts";
import { fold } from "../model/values.ts";
import { type Loaded, loadAt, type View, workspaceName } from "../model/view.ts";
import { fromRecords, fromValues, type RecordSet } from "../query/keys.ts";
import { type Drafted, draftOf, pageOf } from "../query/page.ts";
import { recordSetOf, spansWorkspaces } from "../query/record-set.ts";
import { pick } from "../query/rows.ts";
import { containing, contains, REPEATS_PER_SCAN, scansFor } from "../query/substrings.ts";
import { dateArgument, type TimedView } from "../query/views.ts";
import { excerpt } from "./lookup.ts";

const MAX_WORDS = 12;
/** Ranking reads a name twice for each word, and a name may be as long as a record. */
const RANKED_NAME_CHARS = 1000;
const PASSAGE_CHARS = 200;
const PASSAGE_LEAD_CHARS = 60;
const MAX_ANCESTOR_DEPTH = 30;

type Search = Request<"query_search">;

export async function search(view: TimedView, request: Search): Promise<Reply<"query_search">> {
  const { query, includeDescription, limit, offset, raw } = request;
  const words = [...new Set(fold(query).split(/\s+/))];
  if (words.reduce((sum, word) => sum + scansFor(word), 0) > MAX_WORDS)
    throw invalidQuery(
      `Search for at most ${MAX_WORDS} words. One that starts or ends with a repeat counts once for every ${REPEATS_PER_SCAN} repeats.`,
    );
  const recordSet = await recordSetOf(view, { find: ANY_TAG, keys: [] });
  const text = includeDescription ? sql`concat(folded_name, ' ', folded_description)` : sql`folded_name`;
  const everyWord = includeDescription
    ? sql`${text} like all(${sql.param(words.map(containing))})`
    : and(...words.map((word) => contains(text, word)));

  // One more than the limit, to tell whether there are more.
  const best = sql`
    select position, ${rankOf(words)} as rank ${fromRecords(recordSet)} and ${and(or(everyWord, hasAlias(recordSet, words)), ...within(request, view.clock))}
    order by rank desc, updated desc, id, position limit ${limit + 1} offset ${offset}`;
  const draft = await view.database.adHoc.execute<
    Drafted & { rank: number; passage: string | null; found: number }
  >(sql`
    with hits as materialized (${best})
    select *, (select count(*) from hits) as found, ${includeDescription ? passageOf(view, words) : sql`null`} as passage
    from ${draftOf(view, sql`select * from hits limit ${limit}`)}`);
  const page = await pageOf(view, draft);

  const known = raw || !request.includeAncestor ? undefined : await withAncestors(view, page);
  const withWorkspace = spansWorkspaces(recordSet);
  const hits = page.map((loaded): Hit => {
    const { id, name, tags } = loaded.record;
    return {
      id,
      name: excerpt(name),
      rank: Math.round(loaded.rank * 1000) / 1000,
      ...(withWorkspace && { workspace: loaded.workspace }),
      ...(!raw && tags.length > 0 && { tags }),
      ...(loaded.passage && { excerpt: loaded.passage }),
      ...(known && ancestryOf(loaded, known)),
    };
  });
  const hint = "No name holds all of these words. includeDescription looks in the text of notes too.";
  return {
    workspace: workspaceName(view),
    query,
    results: hits.map((hit) => pick(hit, request.select)),
    count: hits.length,
    hasMore: (page[0]?.found ?? 0) > hits.length,
    ...(hits.length === 0 && offset === 0 && !includeDescription && { warnings: [hint] }),
  };
}

/** A note also goes by its aliases. */
function hasAlias({ view, shapes }: RecordSet, words: readonly string[]): SQL | undefined {
  const notes = shapes.filter(({ anyCase }) => anyCase);
  if (notes.length === 0) return undefined;
  return sql`position in (select record ${fromValues({ view, shapes: notes })}
    and field in ('aliases', 'alias') and head like all(${sql.param(words.map(containing))}))`;
}

/** From 0 to 1: how much of the name the words cover, whether they start words, and whether they are a phrase. */
function rankOf(words: readonly string[]): SQL {
  const holds = (pattern: string): SQL =>
    sql`(' ' || left(folded_name, ${RANKED_NAME_CHARS}) like ${pattern})::int`;
  const mean = (parts: SQL[]): SQL => sql`(${sql.join(parts, sql` + `)})::float8 / ${parts.length}`;
  const phrase = words.join(" ");
  const coverage = sql`least(1, ${[...phrase].length}::float8 / greatest(length(folded_name), 1))`;
  return mean([
    sql`${coverage} * ${mean(words.map((word) => holds(containing(word))))}`,
    mean(words.map((word) => holds(containing(` ${word}`)))),
    holds(containing(phrase)),
  ]);
}

/** For a row of `page`, its description around the first of the words that it holds. */
function passageOf({ model, space }: View, words: readonly string[]): SQL {
  const first = sql`(select min(nullif(strpos(folded_description, word), 0)) from unnest(${sql.param(words)}::text[]) word)`;
  return sql`(
    select substr(description, greatest(at - ${PASSAGE_LEAD_CHARS}, 1), ${PASSAGE_CHARS})
    from ${model.records}, lateral ${first} found(at)
    where position = chosen.position and space = ${space} and at is not null)`;
}

function within(request: Search, clock: Clock): SQL[] {
  const bounds = [
    ["createdAfter", sql`created >`],
    ["createdBefore", sql`created <`],
    ["updatedAfter", sql`updated >`],
    ["updatedBefore", sql`updated <`],
  ] as const;
  return bounds.flatMap(([name, test]) => {
    const date = request[name];
    return date === undefined ? [] : sql`${test} ${dateArgument(name, date, clock)}`;
  });
}

/** By address: the ancestors of each hit, up to the nearest tagged one. */
async function withAncestors(view: View, page: readonly Loaded[]): Promise<Map<string, Loaded>> {
  const known = new Map<string, Loaded>();
  let level = page;
  for (let depth = 0; depth < MAX_ANCESTOR_DEPTH && level.length > 0; depth++) {
    const parents = level.flatMap(({ workspace, record: { tags, parentId } }) =>
      parentId && (depth === 0 || tags.length === 0) && !known.has(addressOf(workspace, parentId))
        ? { workspace, id: parentId }
        : [],
    );
    level = await loadAt(view, parents);
    for (const loaded of level) known.set(addressIn(loaded), loaded);
  }
  return known;
}

function ancestryOf({ workspace, record }: Loaded, known: ReadonlyMap<string, Loaded>): Partial<Hit> {
  const path = [record];
  while (path.length <= MAX_ANCESTOR_DEPTH) {
    const parent = known.get(addressOf(workspace, path[0]?.parentId ?? ""))?.record;
    if (!parent) break;
    path.unshift(parent);
    if (parent.tags.length === 0) continue;
    return {
      ancestor: { id: parent.id, name: excerpt(parent.name), tags: parent.tags },
      pathFromAncestor: path.map(({ name }) => excerpt(name, 80)),
      depthFromAncestor: path.length - 1,
    };
  }
  return {};
}
