import type { NoteRow } from "@shoal/contracts/memory/note-operations";
import type { VNode } from "preact";
import { noteHref, pathEnd } from "../memory/links.ts";
import { SharingBadge } from "../memory/sharing.tsx";
import { MayChange } from "../memory/team.tsx";
import { Badge, type Parent, Time } from "../ui/parts.tsx";
import { Excerpt } from "../ui/text.tsx";
import { PinButton } from "./editing.tsx";

/** A note in a list. Its children are its buttons; by default it can be pinned. */
export function NoteLine({ note, children }: Parent & { note: NoteRow }): VNode {
  const { id, key, text, truncated } = note;
  return (
    <li class="item note">
      <a href={noteHref(id)}>
        {key && <strong>{key}</strong>}
        <Excerpt text={truncated ? `${text}…` : text} />
      </a>
      <div class="row end">
        <MayChange thing={note}>{children ?? <PinButton note={note} />}</MayChange>
      </div>
      <About note={note} />
    </li>
  );
}

export function About({ note, children }: Parent & { note: NoteRow }): VNode {
  const { timestamp, repo, file, pinned, expires_at, superseded_by, retired } = note;
  return (
    <span class="meta">
      <span>
        <Time at={timestamp} /> · {repo ? pathEnd(repo) : "everywhere"}
        {note.edited_by && ` · edited by ${note.edited_by}`}
        {file && ` · from ${file.path.split(/[/\\]/).at(-1)}`}
      </span>
      <SharingBadge thing={note} />
      {pinned && !retired && <Badge tone="accent">pinned</Badge>}
      {superseded_by && <Badge tone="warn">superseded</Badge>}
      {expires_at && !superseded_by && (
        <Badge tone="warn">
          {retired ? "expired" : "expires"} <Time at={expires_at} />
        </Badge>
      )}
      {children}
    </span>
  );
}
