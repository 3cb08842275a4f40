import { personOf } from "@shoal/contracts/caller";
import type { MemberView } from "@shoal/contracts/swarm/operations";
import type { VNode } from "preact";
import { placeIn, useParams } from "../data/params.ts";
import { useMe } from "../data/session.ts";
import { useRead } from "../data/use-load.ts";
import { ActionButton, DialogButton } from "../ui/actions.tsx";
import { Pager } from "../ui/navigation.tsx";
import { Panel, Scroller } from "../ui/parts.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Composer } from "./composer.tsx";
import { Entries } from "./entries.tsx";
import { Meters } from "./members.tsx";
import { taskHref } from "./task-card.tsx";

const PAGE_ENTRIES = 50;

export function Transcript({ members }: { members: MemberView[] }): VNode {
  const { params } = useParams();
  const member = members.find(({ id }) => id === params.member);
  const isGone = Boolean(params.member) && !member;
  const me = useMe();
  const isAnothers = member && personOf(member) !== personOf(me);

  return (
    <Panel
      title={isGone ? "A former member" : (member?.name ?? "Everyone")}
      actions={
        params.member && (
          <>
            <a href="/swarm">Everyone</a>
            {member && <Controls member={member} />}
          </>
        )
      }
    >
      {member && <Condition member={member} />}
      {isAnothers ? (
        <Empty title={`${member.name} acts for ${personOf(member)}`}>Only they read its transcript.</Empty>
      ) : (
        <Log mysis={params.member} />
      )}
      {!isGone && !(isAnothers && member.kind === "hosted") && <MessageBox member={member} />}
    </Panel>
  );
}

function Log({ mysis }: { mysis?: string }): VNode {
  const { params, hrefWith } = useParams();
  const before = placeIn(params.before);
  const load = useRead("swarm", "swarm_transcript", { mysis, before, limit: PAGE_ENTRIES });
  return (
    <div class="transcript">
      <Scroller label="Transcript">
        <Loaded load={load}>
          {({ entries, more }) => (
            <>
              <Pager links={{ Earlier: more && hrefWith({ before: entries[0]?.position }) }} />
              <Entries entries={entries} />
              <Pager links={{ Latest: before !== undefined && hrefWith({ before: undefined }) }} />
            </>
          )}
        </Loaded>
      </Scroller>
    </div>
  );
}

function Controls({ member: { id: mysis, name, kind, state, parked } }: { member: MemberView }): VNode {
  const isHosted = kind === "hosted";
  return (
    <>
      {isHosted && state !== "running" && (
        <ActionButton label="Start" operation="swarm_start" act={(send) => send({ mysis })} />
      )}
      {isHosted && (state !== "stopped" || parked) && (
        <ActionButton label="Stop" operation="swarm_stop" act={(send) => send({ mysis })} />
      )}
      <DialogButton
        label="Delete"
        operation="swarm_delete"
        look="danger"
        title={`Delete ${name}?`}
        act={(send) => send({ mysis })}
      >
        <p>It leaves the swarm and frees its place. Its transcript stays.</p>
      </DialogButton>
    </>
  );
}

function Condition({ member }: { member: MemberView }): VNode {
  const { last_error, parked, waits_for, rate_limited_until: until, spent, budget } = member;
  return (
    <>
      {last_error && <p class="notice bad">{last_error}</p>}
      {parked && <p class="notice warn">{parked}</p>}
      {waits_for && (
        <p class="notice warn">
          It waits for <a href={taskHref(waits_for)}>the approval of a tool call</a>.
        </p>
      )}
      {until && (
        <p class="notice warn">Its provider is at its rate limit until {new Date(until).toLocaleString()}.</p>
      )}
      {budget && (
        <div class="padded pair">
          <Meters spent={spent} budget={budget} />
        </div>
      )}
    </>
  );
}

function MessageBox({ member }: { member?: MemberView }): VNode {
  return member ? (
    <Composer
      key={member.id}
      label={`Message to ${member.name}`}
      verb="Send"
      operation="swarm_send"
      inputOf={(message) => ({ mysis: member.id, message })}
    />
  ) : (
    <Composer
      label="Message to every member"
      verb="Broadcast"
      operation="swarm_broadcast"
      inputOf={(message) => ({ message })}
    />
  );
}
