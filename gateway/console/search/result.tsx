import type { Recalled } from "@shoal/contracts/memory/recall";
import type { VNode } from "preact";
import { href } from "../data/params.ts";
import { noteHref, pathEnd, sessionHref } from "../memory/links.ts";
import { MatchRow } from "../memory/rows.tsx";
import { SharingBadge } from "../memory/sharing.tsx";
import { taskHref } from "../swarm/task-card.tsx";
import { caption } from "../ui/format.ts";
import { Badge } from "../ui/parts.tsx";

/** A chain of thought opens this many thoughts before the one that was found. */
const THOUGHTS_BEFORE = 10;

const IN_MEMORY = ["conversation", "step", "note"];

function hrefOf({ kind, id, place, step, workspace }: Recalled, q: string): string {
  switch (kind) {
    case "conversation":
    case "step":
      return sessionHref(id, { at: place, step, q });
    case "note":
      return noteHref(id, q);
    case "record":
      return href("/query", { id, in: workspace });
    case "thought":
      return href("/thinking", { id, after: place > THOUGHTS_BEFORE ? place - THOUGHTS_BEFORE : undefined });
    case "task":
      return taskHref(id);
  }
}

/** A record's and a task's text begins with its title, and a record's has a line for each field. */
function textOf({ kind, title = "", text }: Recalled): string {
  if (kind !== "record" && kind !== "task") return text;
  const rest = (text.startsWith(title) ? text.slice(title.length) : text).trim();
  return kind === "record" ? rest.replace(/\n+/g, " · ") : rest;
}

export function Result({ row, query }: { row: Recalled; query: string }): VNode {
  const { kind, source, by, repo, answer } = row;
  const title = row.title ?? (kind === "note" ? "Note" : `Session${repo ? ` in ${pathEnd(repo)}` : ""}`);
  return (
    <MatchRow
      href={hrefOf(row, query)}
      title={title}
      at={row.time}
      text={textOf(row)}
      isStep={kind === "step"}
      answer={answer}
      query={query}
    >
      <Badge tone="accent">{kind === "conversation" ? "message" : kind}</Badge>
      <span class="caption one-line">
        {caption(
          row.status,
          by !== source && by,
          source !== "note" && source,
          row.workspace,
          repo && pathEnd(repo),
        )}
      </span>
      {IN_MEMORY.includes(kind) && <SharingBadge thing={row} />}
    </MatchRow>
  );
}
