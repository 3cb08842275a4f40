import { type Bus, busClient } from "@shoal/bus";
import { clip, systemCaller } from "@shoal/contracts";
import { isObject } from "@shoal/contracts/json";
import { stringifyExact } from "@shoal/mcp-transport/exact-json";
import type { Teams } from "@shoal/service/teams";
import { errorResult, renderWithinBudget, type ToolResult, textResult } from "@shoal/surfaces";
import MiniSearch from "minisearch";
import { z } from "zod";
import type { Fields } from "../protocol/json-rpc.ts";
import type { Directory } from "../upstream/directory.ts";
import { type ClientView, toolsetOf } from "./client-view.ts";
import type { Exchange } from "./exchange.ts";
import { listingsFor, ownTools } from "./own.ts";
import { isGroup, termsOf, wordsOf } from "./tool-words.ts";

const MAX_NAMES_SHOWN = 1000;
const MAX_TOOLS_COMPARED = 5000;
/** A description says first what its tool does, and then how to call it. */
const SUMMARY_CHARS = 250;
/** The first search embeds every description. If that takes longer, it goes on, for the searches that follow. */
const MEANING_TIMEOUT_MS = 5000;
/** The best match by words scores 1. A cosine adds to that, once it is above that of unrelated texts. */
const MEANING = { weight: 5, unrelated: 0.15 };
const WORDS_ONLY = "Matched by words, not meaning. If none fits, give no query, to list all names.";

export const TOOLS_SEARCH = {
  name: "tools_search",
  description: "Find more tools by purpose or name, to run with tools_call. With no query, lists all names.",
  inputSchema: {
    type: "object",
    properties: {
      query: { type: "string" },
      limit: { type: "integer" },
    },
  },
  annotations: { readOnlyHint: true },
};

export const TOOLS_CALL = {
  name: "tools_call",
  description: "Run a tool that tools_search found.",
  inputSchema: {
    type: "object",
    properties: {
      name: { type: "string" },
      arguments: { type: "object", additionalProperties: true },
    },
    required: ["name"],
  },
};

const searchInput = z.object({
  query: z.string().trim().max(500).nullish(),
  limit: z.number().int().min(1).max(50).nullish(),
});

const indexes = new WeakMap<Directory, MiniSearch>();

export async function searchTools(
  { bus, teams }: { bus: Bus; teams: Teams },
  { view, signal }: Exchange,
  args: Fields,
): Promise<ToolResult> {
  const input = searchInput.safeParse(args);
  if (!input.success) return errorResult(z.prettifyError(input.error));
  const { query, limit } = input.data;
  if (!query) return listNames(view);

  const listings = await listingsFor(teams, view.caller, view.tools());
  const allowed = new Map(listings.map((listed) => [listed.name, listed]));
  const matches = indexOf(view.directory)
    .search(query)
    .filter(({ id }) => allowed.has(id));
  const scores = new Map<string, number>(
    matches.map(({ id, score }) => [id, score / (matches[0]?.score ?? 1)]),
  );
  const tools = [...allowed.values()].slice(0, MAX_TOOLS_COMPARED);
  const deadline = AbortSignal.any([signal, AbortSignal.timeout(MEANING_TIMEOUT_MS)]);
  // Without a model, or while the memory service is down, words alone rank.
  const { cosines = [] } = await busClient(bus, systemCaller(view.caller.space))(
    "memory_similarities",
    { query, texts: tools.map(summaryOf) },
    { signal: deadline },
  ).catch(() => ({ cosines: undefined }));
  for (const [at, { name }] of tools.entries()) {
    const nearness = MEANING.weight * ((cosines[at] ?? 0) - MEANING.unrelated);
    if (nearness > 0) scores.set(name, (scores.get(name) ?? 0) + nearness);
  }
  const ranked = [...scores].sort(([, a], [, b]) => b - a).map(([name]) => name);
  const names = [...new Set([query, ...ranked])].filter((name) => allowed.has(name));
  const best = names.slice(0, limit ?? 5).map((name) => ({ ...allowed.get(name), outputSchema: undefined }));
  const render = (count: number): string =>
    stringifyExact({
      tools: best.slice(0, count),
      matches: names.length,
      hint: cosines.length > 0 || allowed.has(query) ? undefined : WORDS_ONLY,
      ...(count < best.length && {
        notShown: names.slice(count, best.length),
        hint: "Search by exact name.",
      }),
    });
  return textResult(renderWithinBudget(best.length, render));
}

function summaryOf({ name, description = "" }: { name: string; description?: string }): string {
  return clip(`${name.replace(/[_-]/g, " ")}: ${description}`, SUMMARY_CHARS);
}

function listNames(view: ClientView): ToolResult {
  const tools = view.tools();
  const render = (count: number): string => {
    const toolsets = new Map<string, string[]>();
    for (const tool of tools.slice(0, count))
      toolsets.set(toolsetOf(tool), [...(toolsets.get(toolsetOf(tool)) ?? []), tool.listed.name]);
    const hint = count < tools.length ? `${tools.length - count} more: give a query.` : undefined;
    return JSON.stringify({ toolsets: Object.fromEntries(toolsets), hint });
  };
  return textResult(renderWithinBudget(Math.min(tools.length, MAX_NAMES_SHOWN), render));
}

function indexOf(directory: Directory): MiniSearch {
  const index = indexes.get(directory) ?? buildIndex(directory);
  indexes.set(directory, index);
  return index;
}

function buildIndex(directory: Directory): MiniSearch {
  const index = new MiniSearch({
    fields: ["name", "description", "parameters"],
    tokenize: wordsOf,
    processTerm: termsOf,
    searchOptions: {
      boost: { name: 3, parameters: 0.5 },
      prefix: (term) => !isGroup(term) && term.length > 2,
      fuzzy: (term) => !isGroup(term) && term.length > 4 && 0.2,
    },
  });
  for (const tool of [...ownTools, ...directory.tools.values()]) {
    const { name, title = "", description = "", inputSchema } = tool.listed;
    const properties = isObject(inputSchema) ? inputSchema.properties : undefined;
    index.add({
      id: name,
      name: `${toolsetOf(tool)} ${"original" in tool ? tool.original : name} ${title}`,
      description,
      parameters: Object.keys(properties ?? {}).join(" "),
    });
  }
  return index;
}
