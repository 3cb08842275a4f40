import type { NoteRow } from "@shoal/contracts/memory/note-operations";
import type { VNode } from "preact";
import { useRead } from "../data/use-load.ts";
import { useWhose } from "../memory/sharing.tsx";
import { ActionButton } from "../ui/actions.tsx";
import { counted } from "../ui/format.ts";
import { Panel } from "../ui/parts.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { ExpireButton } from "./editing.tsx";
import { NoteLine } from "./line.tsx";

/** The notes that may no longer be true, each with the way to settle it. */
export function Review({ repo }: { repo?: string }): VNode {
  return (
    <Loaded load={useRead("memory", "memory_review_notes", { ...useWhose(), repo, any_project: true })}>
      {({ competing, expiring, old, reviewed }) => (
        <>
          {competing.length + expiring.length + old.length === 0 && (
            <div class="panel">
              <Empty title="Nothing needs a look">
                Of {counted(reviewed, "note")}, none competes with another, is about to expire, or is old.
              </Empty>
            </div>
          )}
          {competing.map(({ newer, older }) => (
            <Panel key={newer.id + older.id} title="These two may disagree">
              <ul class="list">
                <Rival note={newer} other={older} />
                <Rival note={older} other={newer} />
              </ul>
            </Panel>
          ))}
          <Findings title="About to expire" notes={expiring}>
            {({ id }) => (
              <ActionButton
                label="Keep for good"
                operation="memory_edit_note"
                act={(send) => send({ id, expires_at: "never" })}
              />
            )}
          </Findings>
          <Findings title="Old: are they still true?" notes={old}>
            {(note) => <ExpireButton note={note} />}
          </Findings>
        </>
      )}
    </Loaded>
  );
}

function Rival({ note, other }: { note: NoteRow; other: NoteRow }): VNode {
  return (
    <NoteLine note={note}>
      <ActionButton
        label="Keep only this"
        operation="memory_edit_note"
        act={(send) => send({ id: note.id, supersedes: [other.id] })}
      />
    </NoteLine>
  );
}

interface FindingsProps {
  title: string;
  notes: NoteRow[];
  children(note: NoteRow): VNode;
}

function Findings({ title, notes, children }: FindingsProps): VNode | null {
  if (notes.length === 0) return null;
  return (
    <Panel title={title}>
      <ul class="list">
        {notes.map((note) => (
          <NoteLine key={note.id} note={note}>
            {children(note)}
          </NoteLine>
        ))}
      </ul>
    </Panel>
  );
}
