import { assess } from "../../services/memory/src/asking/confidence.ts";
import { chainOf } from "../../services/memory/src/catalogue/identity.ts";
import { SearchIndex } from "../../services/memory/src/search/index/search-index.ts";
import { passagesOf } from "../../services/memory/src/search/passages.ts";
import { rankWithin } from "../../services/memory/src/search/searcher.ts";

const NOW = Date.parse("2026-06-15T12:00:00Z");

/**
 * An index in this process, with no database. Each conversation is a header with `messages` and `steps`, or just a
 * text, or a list of texts which may start with its day. A message is an object, a `text`, or `Name: text`.
 */
export function memoryOf(...conversations) {
  const index = new SearchIndex();
  const texts = new Map<string, string[]>();
  for (const [number, given] of conversations.entries()) {
    const { messages: lines, steps = [], timestamp = "1970-01-01", ...header } = described(given);
    const messages = lines.map((line, place) => {
      const [, name, text] = typeof line === "string" ? /^(?:([A-Z][a-z]+): )?(.*)$/s.exec(line) : [];
      return { role: place % 2 ? "assistant" : "user", name, text, ...(text === undefined && line) };
    });
    const stored = steps.map((step, index) => ({ key: `${number} ${index}`, after: 1, ...step, index }));
    const apply = (type, data) => index.apply({ stream: String(number), at: 0, type, data });
    apply("MemorySaved", {
      kind: "conversation",
      tags: [],
      time: Date.parse(timestamp),
      metadata: {},
      ...header,
    });
    apply("MessagesStored", { from: 0, revision: 1, messages, digests: chainOf(messages) });
    if (stored.length > 0) apply("StepsStored", { steps: stored });
    texts.set(
      String(number),
      messages.map(({ text }) => text),
    );
  }
  const ranking = (query: string, { filters = {}, now = NOW, ...search } = {}) => {
    const scope = index.scope("owner", filters, now);
    return { ...rankWithin(scope, { query, timeZone: "UTC", ...search }, now), scope, space: "" };
  };
  return {
    index,
    ranking,
    /** The whole texts of the messages found. */
    find: (query: string, options?) =>
      ranking(query, options).hits.map(({ doc, entry }) => texts.get(entry.id)[index.reader.placeOf(doc)]),
    show(query: string, options?) {
      const found = ranking(query, options);
      return passagesOf(undefined, found, found.hits.slice(0, 5));
    },
    confidence: (question: string) => assess(ranking(question), index.scope("owner", {}, NOW)).confidence,
  };
}

function described(given) {
  if (given.messages) return given;
  const lines = [given].flat();
  return /^\d{4}-/.test(lines[0]) && lines.length > 1
    ? { timestamp: lines[0], messages: lines.slice(1) }
    : { messages: lines };
}
