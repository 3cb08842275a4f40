import type { HandlersOf } from "@shoal/service";
import { answerFrom } from "../asking/answer.ts";
import { assess } from "../asking/confidence.ts";
import { inProjects } from "../catalogue/queries.ts";
import type { Repositories } from "../catalogue/repositories.ts";
import { type Viewer, viewerOf } from "../catalogue/visibility.ts";
import type { Embeddings } from "../embeddings/index.ts";
import { pageOf } from "../reading/budget.ts";
import { showsActive } from "../reading/retrieve.ts";
import type { MemoryStore, Request } from "../types.ts";
import { type Group, groupHits } from "./groups.ts";
import type { Ranked } from "./passages.ts";
import { rowsOf, withMessages } from "./rows.ts";
import type { Searcher } from "./searcher.ts";

export function searchHandlers(
  { db }: MemoryStore,
  searcher: Searcher,
  repositories: Repositories,
  embeddings: Embeddings,
): HandlersOf<`memory_${"search" | "ask"}`> {
  async function find(
    viewer: Viewer,
    query: string,
    request: Request<"search" | "ask">,
    wanted: number,
  ): Promise<[Ranked, Group[]]> {
    const { repo, prefer_repo, result_mode } = request;
    const [repos, preferRepos] = await Promise.all([
      repo === undefined ? undefined : repositories.resolve(viewer, repo),
      prefer_repo === undefined ? undefined : repositories.find(viewer, prefer_repo),
    ]);
    const found = await searcher.find(viewer, {
      query,
      filters: inProjects(repos ? { ...request, repos } : request),
      preferRepos,
      timeZone: request.time_zone,
      typing: "typing" in request && request.typing,
      byConversation: result_mode !== "chunks",
      wanted,
      meaning: embeddings.meaningOf(viewer.space, query),
    });
    if (!showsActive(request.memory_status)) found.hits = [];
    return [found, groupHits(found.hits, result_mode)];
  }

  return {
    async memory_search(request, call) {
      const { query, top_k, limit = top_k, max_chars } = request;
      const start = Number(request.cursor ?? 0);
      const [found, groups] = await find(viewerOf(call), query, request, start + limit);
      const page = await rowsOf(db, found, groups.slice(start, start + limit), request.result_mode);
      const rows = page.filter((row) => row !== undefined);
      const results = pageOf(
        request.include_messages ? await withMessages(db, found, rows, max_chars) : rows,
        max_chars,
      );
      const next = start + (results.length < rows.length ? page.indexOf(rows[results.length]) : limit);
      return { results, cursor: next < groups.length ? String(next) : null };
    },
    async memory_ask(request, call) {
      const { question, top_k, max_chars } = request;
      const [found, groups] = await find(viewerOf(call), question, request, top_k);
      const assessment = assess(found, found.scope);
      const cited = assessment.confidence === "none" ? [] : groups.slice(0, top_k);
      const rows = (await rowsOf(db, found, cited, request.result_mode)).filter((row) => row !== undefined);
      // An answer holds each row twice.
      const filled = request.include_messages ? await withMessages(db, found, rows, max_chars / 3) : rows;
      return answerFrom(filled, assessment, request);
    },
  };
}
