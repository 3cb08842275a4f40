import type { Visibility } from "@shoal/contracts/memory/events";
import type { VNode } from "preact";
import { call } from "../data/api.ts";
import { useLoad } from "../data/use-load.ts";
import { pathEnd } from "../memory/links.ts";
import { VisibilityBadge } from "../memory/sharing.tsx";
import { useTeam } from "../memory/team.tsx";
import { DialogButton } from "../ui/actions.tsx";
import { counted, figure } from "../ui/format.ts";
import { Panel } from "../ui/parts.tsx";
import { Loaded } from "../ui/states.tsx";

const THINGS = { memory_share_repo: "session", memory_share_notes: "note" } as const;

interface Choice {
  operation: keyof typeof THINGS;
  repo: string;
  visibility: Visibility;
}

/** `names` are the others that the repository's sessions are stored under. */
export function Sharing({ repo, names }: { repo: string; names: (string | undefined)[] }): VNode | null {
  const team = useTeam();
  if (!team) return null;
  const isShared = team.repos.some((shared) => shared === repo || names.includes(shared));
  return (
    <Panel title="Sharing">
      <ul class="list">
        <li class="item sharing">
          <span>
            New sessions are <VisibilityBadge isShared={isShared} />
          </span>
          <div class="row end">
            {!isShared && <Choose operation="memory_share_repo" repo={repo} visibility="shared" />}
            <Choose operation="memory_share_repo" repo={repo} visibility="private" />
          </div>
        </li>
        <li class="item sharing">
          <span>Your notes</span>
          <div class="row end">
            <Choose operation="memory_share_notes" repo={repo} visibility="shared" />
            <Choose operation="memory_share_notes" repo={repo} visibility="private" />
          </div>
        </li>
      </ul>
    </Panel>
  );
}

function Choose(choice: Choice): VNode {
  const { operation, repo, visibility } = choice;
  const verb = visibility === "shared" ? "Share" : "Take back";
  const things = `${THINGS[operation]}s`;
  return (
    <DialogButton
      label={`${verb} ${things}`}
      confirm={verb}
      operation={operation}
      title={`${verb} your ${things} of ${pathEnd(repo)}?`}
      act={(send) => send({ repo, visibility })}
    >
      <Preview {...choice} />
    </DialogButton>
  );
}

function Preview(choice: Choice): VNode {
  const { operation, repo, visibility } = choice;
  const readers = visibility === "shared" ? "Everybody in this space" : "Only you";
  const load = useLoad(
    (signal) => call(operation, { repo, visibility, dry_run: true }, { signal }),
    choice,
    [],
  );
  return (
    <Loaded load={load}>
      {({ changed, withheld }) => (
        <p>
          This changes {counted(changed, THINGS[operation])}. {readers} can then read them
          {operation === "memory_share_repo" && ", and your future sessions here"}.
          {withheld > 0 && ` Those that you made private one by one stay so: ${figure(withheld)}.`}
        </p>
      )}
    </Loaded>
  );
}
