import type { Visibility } from "@shoal/contracts/memory/events";
import type { NoteRow } from "@shoal/contracts/memory/note-operations";
import type { VNode } from "preact";
import { useId } from "preact/hooks";
import { localDay, localTime } from "../memory/days.ts";
import { nameOf } from "../memory/rows.tsx";
import { useTeam } from "../memory/team.tsx";
import { useRepos } from "../repositories/select.tsx";
import { ActionButton, DialogButton, itemsOf } from "../ui/actions.tsx";
import { Field } from "../ui/fields.tsx";

function endOfDay(day?: string): string | undefined {
  return localTime(day, "23:59:59.999");
}

export function NewNoteButton({ repo, look }: { repo?: string; look?: "primary" }): VNode {
  return (
    <DialogButton
      label="New note"
      confirm="Save"
      operation="memory_remember"
      look={look}
      title="Write a note"
      act={(send, { text = "", key, repo, tags, expires_at, pinned, visibility }) =>
        send({
          text,
          key,
          repo,
          tags: tags ? itemsOf(tags) : undefined,
          expires_at: endOfDay(expires_at),
          visibility: visibility as Visibility | undefined,
          pinned: pinned ? true : undefined,
        })
      }
    >
      <NoteFields />
      <div class="pair">
        <Field label="Key" hint="It replaces the note with the same key.">
          <input name="key" autocomplete="off" />
        </Field>
        <RepoField repo={repo} />
      </div>
      <VisibilityField />
      <label class="row">
        <input type="checkbox" name="pinned" /> Pin it, so that it opens every session
      </label>
    </DialogButton>
  );
}

function VisibilityField(): VNode | null {
  if (!useTeam()) return null;
  return (
    <Field label="Who can see it">
      <select name="visibility">
        <option value="">Everybody, if it has a repository</option>
        <option value="private">Only you</option>
        <option value="shared">Everybody in this space</option>
      </select>
    </Field>
  );
}

function RepoField({ repo }: { repo?: string }): VNode {
  const listId = useId();
  return (
    <Field label="Repository">
      <input name="repo" defaultValue={repo} placeholder="Everywhere" autocomplete="off" list={listId} />
      <datalist id={listId}>
        {useRepos().map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
    </Field>
  );
}

function NoteFields({
  text,
  tags,
  expires_at,
}: {
  text?: string;
  tags?: string;
  expires_at?: string;
}): VNode {
  return (
    <>
      <Field label="Text">
        <textarea name="text" rows={6} required dir="auto" defaultValue={text} />
      </Field>
      <div class="pair">
        <Field label="Tags">
          <input name="tags" autocomplete="off" placeholder="deploy, style" defaultValue={tags} />
        </Field>
        <Field label="True until">
          <input name="expires_at" type="date" defaultValue={expires_at} />
        </Field>
      </div>
    </>
  );
}

/** `note` has to hold the whole text. */
export function EditButton({ note, tags = [] }: { note: NoteRow; tags?: string[] }): VNode {
  return (
    <DialogButton
      label="Edit"
      confirm="Save"
      operation="memory_edit_note"
      title="Edit the note"
      // A field cannot show all that is stored, such as the hour of an expiry, so only what was changed is sent.
      act={(send, { text, tags, expires_at }, _form, before) =>
        send({
          id: note.id,
          text: text === before.text ? undefined : text,
          tags: tags === before.tags ? undefined : itemsOf(tags),
          expires_at: expires_at === before.expires_at ? undefined : (endOfDay(expires_at) ?? "never"),
        })
      }
    >
      <NoteFields
        text={note.text}
        tags={tags.join(", ")}
        expires_at={note.expires_at && localDay(note.expires_at)}
      />
    </DialogButton>
  );
}

export function PinButton({ note: { id, pinned, retired } }: { note: NoteRow }): VNode | null {
  if (retired) return null;
  return (
    <ActionButton
      label={pinned ? "Unpin" : "Pin"}
      operation="memory_edit_note"
      act={(send) => send({ id, pinned: !pinned })}
    />
  );
}

/** Expires a note now, or brings back one that is retired. */
export function ExpireButton({ note }: { note: NoteRow }): VNode {
  const { id, retired, text } = note;
  if (retired)
    return (
      <ActionButton label="Revive" operation="memory_edit_note" act={(send) => send({ id, revive: true })} />
    );
  return (
    <DialogButton
      label="Expire"
      operation="memory_edit_note"
      title={`Expire “${nameOf(note, text)}”?`}
      act={(send) => send({ id, expires_at: startOfMinute() })}
    >
      <p>No client will be told of it any more. It stays among the retired notes, and can be revived.</p>
    </DialogButton>
  );
}

/** The same for a second press after a lost reply, and past also for a server whose clock is a little behind. */
function startOfMinute(): string {
  return new Date(new Date().setSeconds(-1, 0)).toISOString();
}
