import type { MemberView } from "@shoal/contracts/swarm/operations";
import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import { submit } from "../data/api.ts";
import { placeIn, useParams } from "../data/params.ts";
import { useAction } from "../data/use-action.ts";
import { useRead } from "../data/use-load.ts";
import { ActionButton, DialogButton, submitting } from "../ui/actions.tsx";
import { May } from "../ui/may.tsx";
import { Pager } from "../ui/navigation.tsx";
import { Panel, Scroller } from "../ui/parts.tsx";
import { Loaded, Trouble } from "../ui/states.tsx";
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
      <May call="swarm_send">{!isGone && <Composer key={member?.id} member={member} />}</May>
    </Panel>
  );
}

function Controls({ member: { id: mysis, name, kind, state } }: { member: MemberView }): VNode {
  const isHosted = kind === "hosted";
  return (
    <>
      {isHosted && state !== "running" && (
        <ActionButton label="Start" operation="swarm_start" act={(send) => send({ mysis })} />
      )}
      {isHosted && state !== "stopped" && (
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
      {last_error && <Trouble problem={{ message: last_error }} />}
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

function Composer({ member }: { member?: MemberView }): VNode {
  const form = useRef<HTMLFormElement>(null);
  const { busy, problem, run } = useAction();
  const label = member ? `Message to ${member.name}` : "Message to every member";

  async function send(message = ""): Promise<void> {
    await (member
      ? submit("swarm_send", { mysis: member.id, message })
      : submit("swarm_broadcast", { message }));
    // What was typed while the message was on its way stays.
    const box = form.current?.querySelector("textarea");
    if (box?.value.startsWith(message)) box.value = box.value.slice(message.length);
  }

  function sendOnEnter(event: KeyboardEvent): void {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    form.current?.requestSubmit();
  }

  return (
    <form ref={form} class="composer" onSubmit={submitting(({ message }) => run(() => send(message)))}>
      <textarea
        name="message"
        aria-label={label}
        placeholder={label}
        rows={2}
        required
        onKeyDown={sendOnEnter}
      />
      <button type="submit" class="primary" aria-disabled={busy}>
        {member ? "Send" : "Broadcast"}
      </button>
      <Trouble problem={problem} />
    </form>
  );
}
