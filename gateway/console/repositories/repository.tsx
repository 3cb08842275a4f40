import type { VNode } from "preact";
import { href } from "../data/params.ts";
import { useRead } from "../data/use-load.ts";
import { pathEnd } from "../memory/links.ts";
import { MemoryRow } from "../memory/rows.tsx";
import { NewNoteButton } from "../notes/editing.tsx";
import { NoteLine } from "../notes/line.tsx";
import { HandoffButton } from "../sessions/handoff.tsx";
import { TaskCard } from "../swarm/task-card.tsx";
import { May } from "../ui/may.tsx";
import { Page, Panel } from "../ui/parts.tsx";
import { Empty, List, Loaded } from "../ui/states.tsx";
import { FileFinder } from "./file.tsx";
import { Sharing } from "./sharing.tsx";

const ROWS = { sessions: 12, notes: 6, tasks: 10 };

export function Repository({ repo }: { repo: string }): VNode {
  const sessions = useRead("memory", "memory_list", {
    repo,
    kind: "conversation",
    any_project: true,
    limit: ROWS.sessions,
  });
  const notes = useRead("memory", "memory_notes", { repo, any_project: true, limit: ROWS.notes });
  const actions = (
    <>
      <a class="button" href={href("/search", { repo })}>
        Search here
      </a>
      <HandoffButton of={{ repo }} />
    </>
  );
  const noteActions = (
    <>
      <a href={href("/notes", { repo })}>All notes</a>
      <NewNoteButton repo={repo} />
    </>
  );
  return (
    <Page
      title={pathEnd(repo)}
      subtitle={repo}
      back={{ href: "/repos", label: "Repositories" }}
      actions={actions}
    >
      <div class="halves">
        <Panel title="Recent sessions" actions={<a href={href("/memory", { repo })}>All sessions</a>}>
          <Loaded load={sessions}>
            {({ results }) => (
              <List items={results} empty={<Empty title="No session is saved" />}>
                {(row) => <MemoryRow key={row.id} row={row} hidesRepo />}
              </List>
            )}
          </Loaded>
        </Panel>
        <div class="stack">
          <Panel title="Notes" actions={noteActions}>
            <Loaded load={notes}>
              {(page) => (
                <List items={page.notes} empty={<Empty title="No note applies here" />}>
                  {(note) => <NoteLine key={note.id} note={note} />}
                </List>
              )}
            </Loaded>
          </Panel>
          <May call="swarm_list_tasks">
            <OpenTasks repo={repo} />
          </May>
          <May call="memory_share_repo">
            <Sharing repo={repo} names={sessions.data?.results.map((row) => row.repo) ?? []} />
          </May>
          <Panel title="The history of a file">
            <div class="padded">
              <FileFinder repo={repo} />
            </div>
          </Panel>
        </div>
      </div>
    </Page>
  );
}

function OpenTasks({ repo }: { repo: string }): VNode {
  return (
    <Panel title="Open tasks" actions={<a href={href("/swarm", { tab: "tasks", repo })}>Task board</a>}>
      <Loaded load={useRead("swarm", "swarm_list_tasks", { repo, limit: ROWS.tasks })}>
        {({ tasks }) => (
          // The unfinished ones come first.
          <List
            items={tasks.filter(({ status }) => status === "open" || status === "claimed")}
            empty={<Empty title="No task is open" />}
          >
            {(task) => (
              <li key={task.id}>
                <TaskCard task={task} hidesRepo />
              </li>
            )}
          </List>
        )}
      </Loaded>
    </Panel>
  );
}
