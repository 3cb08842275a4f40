import { clip, MAX_REPLY_CHARS } from "@shoal/contracts";
import { renderWithinBudget } from "../reply.ts";

const SHORTER = [4000, 1000, 200, 40];
const ABRIDGED =
  "Too long for one reply, so texts and lists that end in … are cut. Use select to ask for less.";

type Reply = Record<string, unknown> & { warnings?: string[] };

/** JSON with as many rows as fit in a reply. It has at least one, so that paging always makes progress. */
export function fitRows(total: number, withFirst: (count: number) => Reply): string {
  const first = withFirst(Math.min(1, total));
  if (JSON.stringify(first).length > MAX_REPLY_CHARS) return fitWhole(first);
  return renderWithinBudget(total, (count) => JSON.stringify(withFirst(count)));
}

/** JSON that fits a reply, with its texts and lists cut as far as they must be. */
export function fitWhole(reply: Reply | null): string {
  let json = JSON.stringify(reply);
  for (const size of SHORTER) {
    if (!reply || json.length <= MAX_REPLY_CHARS) break;
    json = JSON.stringify({
      ...(abridge(reply, size) as Reply),
      warnings: [...(reply.warnings ?? []), ABRIDGED],
    });
  }
  return json;
}

function abridge(value: unknown, size: number, key?: string): unknown {
  if (typeof value === "string") return value.length > size && key !== "id" ? `${clip(value, size)}…` : value;
  if (typeof value !== "object" || value === null) return value;
  const kept = Object.entries(value).slice(0, size);
  const cut = kept.length < Object.keys(value).length ? [["…", "…"]] : [];
  const entries = [...kept.map(([name, item]) => [name, abridge(item, size, name)]), ...cut];
  return Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
}
