import type { ListRow, SearchRow } from "@shoal/contracts/memory/replies";
import { clip } from "@shoal/contracts/text";
import type { VNode } from "preact";
import { caption, counted } from "../ui/format.ts";
import { type Parent, Tags, Time } from "../ui/parts.tsx";
import { Excerpt, Marked } from "../ui/text.tsx";
import { noteHref, pathEnd, sessionHref } from "./links.ts";
import { SharingBadge } from "./sharing.tsx";

const NAME_CHARS = 80;
const PROSE_STEP = /^(Plan|Summary|Report)\b/;

export function titleOf({ title, key, kind }: { title?: string; key?: string; kind?: string }): string {
  return title ?? key ?? (kind === "note" ? "Note" : "Untitled");
}

/** Without a title, only an item's first words tell it from the others. */
export function nameOf({ title, key }: { title?: string; key?: string }, text = ""): string {
  const name = title ?? key ?? text;
  return name.length > NAME_CHARS ? `${clip(name, NAME_CHARS)}…` : name;
}

export function MemoryRow({ row, hidesRepo }: { row: ListRow; hidesRepo?: boolean }): VNode {
  const isNote = row.kind === "note";
  const title = titleOf(row);
  const isBare = isNote && !row.title && !row.key;
  const repeatsTitle = !isNote && row.text.startsWith(title.replace(/…$/, ""));
  return (
    <li>
      <a class="item" href={isNote ? noteHref(row.id) : sessionHref(row.id)}>
        {isBare ? <Excerpt text={row.text} oneLine /> : <strong>{title}</strong>}
        <Time at={row.last_timestamp ?? row.timestamp} />
        {!isBare && !repeatsTitle && <Excerpt text={row.text} oneLine />}
        <span class="meta">
          <span class="caption one-line">
            {caption(
              row.source,
              !isNote && counted(row.message_count, "message"),
              row.step_count !== undefined && counted(row.step_count, "step"),
              !hidesRepo && row.repo && pathEnd(row.repo),
              row.branch,
            )}
          </span>
          <SharingBadge thing={row} />
          <Tags tags={row.tags.slice(0, 4)} />
        </span>
      </a>
    </li>
  );
}

interface MatchProps extends Parent {
  href: string;
  title: string;
  at: string;
  text: string;
  isStep: boolean;
  /** What was said in reply. */
  answer?: string;
  query: string;
}

/** One result of a search. Its children say where it is from. */
export function MatchRow({ href, title, at, text, isStep, answer, query, children }: MatchProps): VNode {
  return (
    <li>
      <a class="item" href={href}>
        <strong>
          <Marked text={title} query={query} />
        </strong>
        <Time at={at} />
        {/* A command or a diff is no Markdown, but what an agent wrote down is. */}
        {isStep && !PROSE_STEP.test(text) ? (
          <code class="step-excerpt">
            <Marked text={text} query={query} />
          </code>
        ) : (
          text && <Excerpt text={text} query={query} />
        )}
        {answer && (
          <span class="answer">
            <Excerpt text={answer} query={query} />
          </span>
        )}
        <span class="meta">{children}</span>
      </a>
    </li>
  );
}

export function HitRow({ hit, query }: { hit: SearchRow; query: string }): VNode {
  const { id, role, conversation } = hit;
  const { repo } = conversation.metadata;
  const spot = { at: hit.chunk_index, step: hit.step?.index, q: query };
  return (
    <MatchRow
      href={role === "note" ? noteHref(id, query) : sessionHref(id, spot)}
      title={titleOf({ title: conversation.title, kind: role })}
      at={hit.timestamp ?? conversation.timestamp}
      text={hit.text}
      isStep={Boolean(hit.step)}
      query={query}
    >
      <span class="caption one-line">
        {caption(
          hit.step ? "step" : role !== "note" && (hit.name ?? role),
          conversation.source,
          repo && pathEnd(repo),
        )}
      </span>
      <SharingBadge thing={hit} />
    </MatchRow>
  );
}
