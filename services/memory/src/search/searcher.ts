import type { Db } from "@shoal/event-store";
import type { Viewer } from "../catalogue/visibility.ts";
import type { ScopeFilters, SearchScope } from "./index/scope.ts";
import type { SearchIndex } from "./index/search-index.ts";
import type { Indexes } from "./indexes.ts";
import { type Passage, passagesOf, type Ranked } from "./passages.ts";
import type { Similar } from "./ranking/fusion.ts";
import { type Hit, type Ranking, type RankOptions, rank } from "./ranking/rank.ts";
import { withRival } from "./ranking/rivals.ts";
import { respeller } from "./ranking/spelling.ts";
import { parseQuery } from "./text/query.ts";
import { termsIn } from "./text/words.ts";

export interface Search extends Omit<RankOptions, "similar"> {
  query: string;
  filters: ScopeFilters;
  /** An IANA name, for the days that the query names. By default the server's own. */
  timeZone?: string;
  /** The query's last word may be unfinished. */
  typing?: boolean;
  /** Tells how near in meaning the scope's documents are. */
  meaning?(scope: SearchScope): Promise<Similar | undefined>;
}

/** Search of memory, for every operation of this service that needs one. */
export class Searcher {
  constructor(
    private readonly db: Db,
    readonly indexes: Indexes,
  ) {}

  /** Sees every write that was acknowledged before the call. */
  async find({ space, person }: Viewer, search: Search): Promise<Ranked> {
    return { ...(await searchIndex(await this.indexes.current(space), person, search)), space };
  }

  /** A passage for each hit that is still remembered, of `chars` characters on average. */
  show(found: Ranked, hits: readonly Hit[], chars?: number): Promise<(Passage | undefined)[]> {
    return passagesOf(this.db, found, hits, chars);
  }
}

export async function searchIndex(
  index: SearchIndex,
  person: string,
  search: Search,
): Promise<Omit<Ranked, "space">> {
  const similar = search.meaning && (await search.meaning(index.scope(person, search.filters)));
  // Taken only now, since the index may have moved on while the query was embedded.
  const scope = index.scope(person, search.filters);
  const { hits, query, terms } = rankWithin(scope, { ...search, similar });
  return { hits, query, terms, scope };
}

export function rankWithin(
  scope: SearchScope,
  search: Omit<Search, "filters"> & RankOptions,
  now = Date.now(),
): Ranking {
  const { query: text, timeZone, typing, preferRepos, byConversation, similar, wanted } = search;
  const respell = respeller(scope, typing ? termsIn(text).at(-1) : undefined);
  const query = parseQuery(text, { now: scope.asOf ?? now, timeZone }, respell);
  const ranking = rank(scope, query, { preferRepos, byConversation, similar, wanted });
  return { query, terms: ranking.terms, hits: withRival(scope, ranking) };
}
