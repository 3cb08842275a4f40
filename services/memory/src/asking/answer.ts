import { clip } from "@shoal/contracts";
import type { Answer, SearchRow } from "@shoal/contracts/memory/replies";
import { ENVELOPE_CHARS, fitting, sizeOf } from "../reading/budget.ts";
import type { Request } from "../types.ts";
import { type Assessment, NOTHING } from "./confidence.ts";

const BYTES_PER_TOKEN = 4;
const TOKENIZER = "estimate:4-bytes-per-token";
/** Less than this of a message tells nothing. */
const MIN_CUT_BYTES = 16;
const OVER_BUDGET: Assessment = {
  confidence: "none",
  confidence_reason: "There are matches, but none fits in max_context_tokens. Raise it.",
};

export function answerFrom(
  found: readonly SearchRow[],
  assessment: Assessment,
  request: Request<"ask">,
): Answer {
  const { max_context_tokens: budget, max_chars } = request;
  const affordable = budget === undefined ? found : withinTokens(found, budget);
  const bare = sizeOf(compose([], NOTHING));
  const size = (row: SearchRow): number => sizeOf(compose([row], NOTHING)) - bare + ENVELOPE_CHARS / 10;
  const rows = affordable.slice(
    0,
    Math.max(1, fitting(affordable, max_chars - bare - 2 * ENVELOPE_CHARS, size).length),
  );
  const answer = compose(rows, rows.length > 0 ? assessment : found.length > 0 ? OVER_BUDGET : NOTHING);
  if (budget === undefined && rows.length === found.length) return answer;
  return {
    ...answer,
    context_tokens_used: rows.reduce((sum, row) => sum + tokensIn(lineOf(row)), 0),
    chunks_selected: rows.length,
    chunks_dropped: found.length - rows.length,
    tokenizer_used: TOKENIZER,
  };
}

/** Rows by rank. The first that does not fit is cut, and the rest are dropped. */
function withinTokens(rows: readonly SearchRow[], budget: number): SearchRow[] {
  const cost = (row: SearchRow): number => tokensIn(lineOf(row));
  const whole = fitting(rows, budget, cost);
  const next = rows[whole.length];
  if (!next) return whole;
  const left = whole.reduce((tokens, row) => tokens - cost(row), budget);
  const bytes = left * BYTES_PER_TOKEN - Buffer.byteLength(lineOf({ ...next, text: "", answer: undefined }));
  if (bytes < MIN_CUT_BYTES) return whole;
  const { read } = new TextEncoder().encodeInto(next.text, new Uint8Array(bytes));
  return [...whole, { ...next, text: clip(next.text, read), truncated: true, answer: undefined }];
}

function tokensIn(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
}

function lineOf({
  id,
  author,
  visibility,
  role,
  name,
  chunk_index,
  text,
  competes,
  timestamp,
  answer,
}: SearchRow): string {
  const editor = role === "note" && name ? `, edited by ${name}` : "";
  const byline = visibility === "shared" ? `by ${author}${editor}: ` : "";
  const line = `- [${id}#${chunk_index}] ${byline}${text}${competes ? ` (${timestamp})` : ""}`;
  return answer ? `${line}\n- [${id}#${answer.chunk_index}] ${answer.text}` : line;
}

function compose(found: readonly SearchRow[], assessment: Assessment): Answer {
  const rows = found.map((row) => ("used_in_answer" in row ? { ...row, used_in_answer: true } : row));
  const conversations = new Map(rows.map((row) => [row.id, row]));
  return {
    answer: rows.length > 0 ? ["From memory:", ...rows.map(lineOf)].join("\n") : assessment.confidence_reason,
    ...assessment,
    answer_basis: rows.length > 0 ? "direct_memory" : "not_found",
    results: rows,
    citations: rows.map(({ id, chunk_index, score, text }) => ({ id, chunk_index, score, text })),
    provenance: [...conversations.values()].map(
      ({
        author,
        conversation: {
          id,
          source,
          title = null,
          timestamp,
          metadata: { repo },
        },
      }) => ({
        conversation_id: id,
        author,
        source,
        title,
        ...(repo && { repo }),
        stored_at: timestamp,
        matching_chunks: rows.reduce((sum, row) => sum + (row.id === id ? (row.matching_chunks ?? 1) : 0), 0),
        used_in_answer: true,
      }),
    ),
    evidence: rows.map(({ id, chunk_index, role, text, score }) => ({
      type: "chunk",
      conversation_id: id,
      chunk_index,
      role,
      text,
      score,
      used_in_answer: true,
    })),
    structured_evidence: { facts: [], results: rows },
  };
}
