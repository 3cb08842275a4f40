import type { MemberView } from "@shoal/contracts/swarm/operations";
import type { VNode } from "preact";
import { placeIn, useParams } from "../data/params.ts";
import { useRead } from "../data/use-load.ts";
import { ActionButton, DialogButton } from "../ui/actions.tsx";
import { Pager } from "../ui/navigation.tsx";
import { Panel, Scroller } from "../ui/parts.tsx";
import { Loaded } from "../ui/states.tsx";
import { Composer } from "./composer.tsx";
import { Entries } from "./entries.tsx";
import { Meters } from "./members.tsx";

const PAGE_ENTRIES = 50;

export function Transcript({ members }: { members: MemberView[] }): VNode {
  const { params, hrefWith } = useParams();
  const member = members.find(({ id }) => id === params.member);
  const isGone = Boolean(params.member) && !member;
  const before = placeIn(params.before);
  const load = useRead("swarm", "swarm_transcript", { mysis: params.member, before, limit: PAGE_ENTRIES });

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
      {!isGone && <MessageBox member={member} />}
    </Panel>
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
  const { last_error, parked, rate_limited_until: until, spent, budget } = member;
  return (
    <>
      {last_error && <p class="notice bad">{last_error}</p>}
      {parked && <p class="notice warn">{parked}</p>}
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
