import { busClient } from "@shoal/bus";
import { failure, hasScope, requireScope, ShoalError } from "@shoal/contracts";
import type { Recalled, RecallKind } from "@shoal/contracts/memory/recall";
import { isoTime } from "@shoal/contracts/time";
import type { Call, Environment, HandlersOf } from "@shoal/service";
import { inProjects } from "../catalogue/queries.ts";
import type { Repositories } from "../catalogue/repositories.ts";
import { type Viewer, viewerOf } from "../catalogue/visibility.ts";
import type { Embeddings } from "../embeddings/index.ts";
import type { Meaning } from "../embeddings/semantics.ts";
import type { ScopeFilters } from "../search/index/scope.ts";
import type { Passage } from "../search/passages.ts";
import type { Hit } from "../search/ranking/rank.ts";
import { type Searcher, searchIndex } from "../search/searcher.ts";
import { excerptOf, textAt } from "../search/text/excerpt.ts";
import { within } from "../within.ts";
import { type Found, merge } from "./merge.ts";
import type { Mirror } from "./mirror.ts";

/** With its heading, a row then has about 400 characters. */
const ROW_CHARS = 375;
/** A large workspace takes longer to read for the first time. It is left out until then, and the reply says so. */
const MIRROR_WAIT_MS = 5000;

const MEMORY_KINDS: Partial<Record<RecallKind, ScopeFilters>> = {
  conversation: { kind: "conversation", only: "messages" },
  step: { only: "steps" },
  note: { kind: "note" },
};

type Request = Parameters<HandlersOf<"recall">["recall"]>[0];

interface Search {
  request: Request;
  call: Call;
  viewer: Viewer;
  /** Every known name of the repository that is asked for. */
  repos?: string[];
  meaning?: Meaning;
}

export function recallHandlers(
  { bus }: Pick<Environment, "bus">,
  {
    searcher,
    repositories,
    embeddings,
    mirrors,
  }: {
    searcher: Searcher;
    repositories: Repositories;
    embeddings: Embeddings;
    mirrors: readonly Mirror[];
  },
): HandlersOf<"recall"> {
  async function searchMemory({ request, viewer, repos, meaning }: Search): Promise<Found<Hit, Recalled>> {
    const {
      query,
      kind,
      since,
      until,
      prefer_repo,
      time_zone,
      file,
      branch,
      source,
      tags,
      as_of,
      project_id,
      typing,
      author,
      mine,
      visibility,
    } = inProjects(request);
    const dates = { date_from: since, date_to: until, as_of };
    const filters = { ...dates, file, branch, source, tags, project_id, repos, withGlobalNotes: true };
    const found = await searcher.find(viewer, {
      query,
      filters: { ...filters, author, mine, visibility, ...(kind && MEMORY_KINDS[kind]) },
      preferRepos: prefer_repo === undefined ? undefined : await repositories.find(viewer, prefer_repo),
      timeZone: time_zone,
      typing,
      wanted: request.limit,
      meaning,
    });
    return {
      hits: found.hits,
      show: async (hits) =>
        (await searcher.show(found, hits, ROW_CHARS)).map(
          (passage, at) => passage && recalledOf(passage, hits[at] as Hit),
        ),
    };
  }

  async function searchMirror(
    mirror: Mirror,
    { request, call: { space, caller }, viewer, repos, meaning }: Search,
  ): Promise<Found<Hit, Recalled>> {
    const { source } = mirror;
    const mirrored = await within(MIRROR_WAIT_MS, mirror.open(space));
    if (!mirrored) throw failure("unavailable", "unavailable", "They are still being read. Ask again soon.");
    const { hits, terms, scope } = await searchIndex(mirrored.index, viewer.person, {
      query: request.query,
      filters: { repos, date_from: request.since, date_to: request.until },
      timeZone: request.time_zone,
      typing: request.typing,
      wanted: request.limit,
      meaning: meaning && ((scope) => meaning(scope, mirror)),
    });
    const weights = new Map(terms.map(({ term, value }) => [term, value]));

    async function show({ doc, entry, passage }: Hit): Promise<Recalled | undefined> {
      const [place, stream] = [scope.index.placeOf(doc), mirrored?.streams.get(entry.id)];
      const { text: whole, by } = stream?.texts[place] ?? {};
      if (whole === undefined) return undefined;
      const about = await source.describe(entry.id, { place, text: whole }, caller, busClient(bus, caller));
      const text = excerptOf(whole.length > ROW_CHARS ? textAt(whole, passage) : whole, weights, ROW_CHARS);
      const [time, title, repo] = [isoTime(scope.index.timeOf(doc)), stream?.title, stream?.repo];
      return (
        about && {
          kind: source.kind,
          ...about,
          place,
          time,
          by,
          repo,
          title,
          text,
          truncated: text !== whole,
        }
      );
    }
    return { hits, show: (some) => Promise.all(some.map(show)) };
  }

  return {
    async recall(request, call) {
      const { kind, repo, limit } = request;
      const { caller, space } = call;
      const viewer = viewerOf(call);
      const wanted = mirrors.filter((mirror) => isWanted(mirror, request));
      const readable = wanted.filter(({ service }) => hasScope(caller, `${service}:read`));
      const wantsMemory = kind === undefined || kind in MEMORY_KINDS;
      const readsMemory = wantsMemory && hasScope(caller, "memory:read");
      if (!readsMemory && readable.length === 0) {
        const service = wantsMemory ? "memory" : wanted[0]?.service;
        if (service) requireScope(caller, `${service}:read`);
        throw failure(
          "invalid",
          "invalid_input",
          `kind: A ${kind} has nothing that these filters test. Leave them out.`,
        );
      }

      const repos = repo === undefined ? undefined : [repo, ...(await repositories.find(viewer, repo))];
      const search = { request, call, viewer, repos, meaning: embeddings.meaningOf(space, request.query) };
      const warnings: string[] = [];
      const lists = await Promise.all([
        ...(readsMemory ? [searchMemory(search)] : []),
        ...readable.map((mirror) =>
          searchMirror(mirror, search).catch((error) => {
            if (!(error instanceof ShoalError)) throw error;
            warnings.push(`The ${mirror.extra} were left out. ${error.message}`);
            return { hits: [], show: async () => [] };
          }),
        ),
      ]);
      const results = await merge(lists, limit);
      // This throws for a name that memory does not know, and lists the near ones.
      if (results.length === 0 && repo !== undefined && readsMemory) await repositories.resolve(viewer, repo);
      return { results, ...(warnings.length > 0 && { warnings }) };
    },
  };
}

/** Only memory knows files, branches, sources, tags, sharing and the past; of the others, only a task has a repository. */
function isWanted({ source }: Mirror, request: Request): boolean {
  const { kind = source.kind, repo, file, branch, tags, as_of, project_id = "default" } = inProjects(request);
  const isOfMemory = [
    file,
    branch,
    request.source,
    tags,
    as_of,
    request.author,
    request.mine || undefined,
    request.visibility,
  ].some((filter) => filter !== undefined);
  return (
    kind === source.kind && !isOfMemory && project_id === "default" && (repo === undefined || kind === "task")
  );
}

function recalledOf(passage: Passage, { entry }: Hit): Recalled {
  const { id, place, time, role, name, step, text, isCut, answer, header } = passage;
  const isOfAgent = step !== undefined || role === "assistant" || role === "note";
  return {
    kind: step ? "step" : entry.kind,
    id,
    place,
    step: step?.index,
    time: isoTime(time),
    ...passage.attribution,
    by: name ?? (isOfAgent ? header.source : role),
    source: header.source,
    repo: entry.repo,
    title: header.title ?? undefined,
    text,
    truncated: isCut,
    answer: answer?.text,
  };
}
