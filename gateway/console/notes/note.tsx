import type { NoteRow } from "@shoal/contracts/memory/note-operations";
import type { LifeCycle } from "@shoal/contracts/memory/notes";
import type { Memory } from "@shoal/contracts/memory/replies";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useParams } from "../data/params.ts";
import { EraseButton, ForgetButton } from "../memory/forgetting.tsx";
import { noteHref } from "../memory/links.ts";
import { nameOf, titleOf } from "../memory/rows.tsx";
import { ShareButton } from "../memory/sharing.tsx";
import { MayChange } from "../memory/team.tsx";
import { CopyButton } from "../ui/actions.tsx";
import { Page, Panel, Tags, Time } from "../ui/parts.tsx";
import { Markdown, Marked } from "../ui/text.tsx";
import { EditButton, ExpireButton, PinButton } from "./editing.tsx";
import { About } from "./line.tsx";

const BACK = { href: "/notes", label: "Notes" };

/** A note as a list has it, but with all of its text. Its life cycle is kept in its metadata. */
function rowOf({ metadata, messages, ...note }: Memory): NoteRow {
  const { pinned, expires_at, superseded_at, superseded_by, superseded_by_author } = metadata as LifeCycle;
  const file = metadata.file as NoteRow["file"];
  const isRetired = [expires_at, superseded_at].some((time) => time && Date.parse(time) <= Date.now());
  return {
    ...note,
    text: messages[0]?.text ?? "",
    edited_by: messages[0]?.name,
    repo: metadata.repo,
    file: typeof file?.path === "string" ? file : undefined,
    pinned,
    expires_at,
    superseded_by,
    superseded_by_author,
    retired: isRetired || undefined,
  };
}

export function Note({ note }: { note: Memory }): VNode {
  const query = useParams().params.q;
  const [isRaw, setRaw] = useState(false);
  const row = rowOf(note);
  const { id, text, file, superseded_by, superseded_by_author: other } = row;
  const { tags } = note.metadata;
  const name = nameOf(note, text);
  const actions = (
    <MayChange thing={note}>
      {!file && <EditButton note={row} tags={tags} />}
      <PinButton note={row} />
      <ShareButton thing={note} name={name} />
      <ExpireButton note={row} />
      <ForgetButton id={id} name={name} back={BACK.href} />
      <EraseButton id={id} name={name} back={BACK.href} />
    </MayChange>
  );
  const tools = (
    <>
      <button type="button" class="plain" onClick={() => setRaw(!isRaw)}>
        {isRaw ? "Formatted" : "As typed"}
      </button>
      <CopyButton text={text} look="plain" />
    </>
  );
  const about = (
    <About note={row}>
      <Tags tags={tags} />
    </About>
  );
  return (
    <Page title={titleOf(note)} back={BACK} subtitle={about} actions={actions}>
      {superseded_by && (
        <p class="notice warn">
          <a href={noteHref(superseded_by)}>{other ? `A note by ${other}` : "Another note"}</a> has taken its
          place.
        </p>
      )}
      {file && (
        <p class="notice">
          It follows <code>{file.path}</code> on {file.host}. To change it, edit that file.
        </p>
      )}
      <Panel title="What it says" actions={tools}>
        <div class="padded">
          {isRaw ? (
            <pre>
              <Marked text={text} query={query} />
            </pre>
          ) : (
            <Markdown text={text} query={query} whole />
          )}
        </div>
      </Panel>
      <History history={note.history} />
    </Page>
  );
}

function History({ history = [] }: Pick<Memory, "history">): VNode | null {
  if (history.length === 0) return null;
  return (
    <Panel title="What it said before">
      <ul class="list">
        {history.toReversed().map(({ text, timestamp, author }, place) => (
          <li key={place} class="item">
            <Markdown text={text} />
            <span class="meta">
              {author && `${author} · `}
              <Time at={timestamp} />
            </span>
          </li>
        ))}
      </ul>
    </Panel>
  );
}
