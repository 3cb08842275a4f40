import type { OutputOf } from "@shoal/contracts/registry";
import { SHOAL } from "@shoal/contracts/swarm/events";
import type { VNode } from "preact";
import { call } from "../data/api.ts";
import { placeIn, useParams } from "../data/params.ts";
import { useLoad, useRead } from "../data/use-load.ts";
import { ActionButton, DialogButton } from "../ui/actions.tsx";
import { Field } from "../ui/fields.tsx";
import { counted } from "../ui/format.ts";
import { OffsetPager } from "../ui/navigation.tsx";
import { Page, Panel, Time, Unseen } from "../ui/parts.tsx";
import { Empty, List, Loaded } from "../ui/states.tsx";
import { Markdown } from "../ui/text.tsx";
import { TaskCard, taskHref } from "./task-card.tsx";
import { VerdictButton } from "./verdicts.tsx";

const PAGE_GATES = 25;
const MAX_COUNT = 99;

type Message = OutputOf<"swarm_inbox">["messages"][number];

export function InboxView(): VNode {
  return (
    <Page title="Inbox" subtitle="What waits for you: decisions, and mail from the swarm.">
      <Gates />
      <Mail />
    </Page>
  );
}

/** For the navigation: the gates that wait, and the unread mail. */
export function InboxCount(): VNode | null {
  const gates = useRead("swarm", "swarm_list_tasks", { gate: true, limit: MAX_COUNT + 1 });
  const mail = useRead("swarm", "swarm_inbox", {});
  const count = (gates.data?.tasks.length ?? 0) + (mail.data?.unread ?? 0);
  if (count === 0) return null;
  return (
    <span class="count">
      {count > MAX_COUNT ? `${MAX_COUNT}+` : count}
      <Unseen> waiting</Unseen>
    </span>
  );
}

function Gates(): VNode {
  const offset = placeIn(useParams().params.offset) ?? 0;
  const none = (
    <Empty title="Nothing to decide">Gates and held tool calls wait here for your approval.</Empty>
  );
  return (
    <Panel title="To decide">
      <Loaded load={useRead("swarm", "swarm_list_tasks", { gate: true, offset, limit: PAGE_GATES })}>
        {({ tasks, more }) => (
          <>
            <List items={tasks} empty={none}>
              {(gate) => (
                <li key={gate.id} class="gate">
                  <TaskCard task={gate} />
                  <div class="row">
                    <VerdictButton gate={gate} verdict="Approve" />
                    <VerdictButton gate={gate} verdict="Refuse" />
                  </div>
                </li>
              )}
            </List>
            <OffsetPager offset={offset} size={PAGE_GATES} next={more && offset + tasks.length} />
          </>
        )}
      </Loaded>
    </Panel>
  );
}

/** The mark covers all that lies before it, so the unread are shown from their oldest on, with none left out. */
async function readMail(signal: AbortSignal): Promise<{ unread: Message[]; later: number; read: Message[] }> {
  const { messages: newest, read_through: mark = 0 } = await call("swarm_inbox", {}, { signal });
  const { messages, unread = 0 } = await call("swarm_inbox", { after: mark }, { signal });
  return {
    unread: messages,
    later: Math.max(0, unread - messages.length),
    read: newest.filter(({ position }) => position <= mark).reverse(),
  };
}

function Mail(): VNode {
  const load = useLoad(readMail, "mail", ["swarm"]);
  const through = load.data?.unread.at(-1)?.position;
  const mark = through !== undefined && (
    <ActionButton label="Mark as read" operation="swarm_mark_read" act={(send) => send({ through })} />
  );
  return (
    <Panel title="Mail" actions={mark}>
      <Loaded load={load}>
        {({ unread, later, read }) => (
          <>
            <Messages messages={unread} />
            {later > 0 && (
              <p class="notice">Once these are read, {counted(later, "more message")} will follow.</p>
            )}
            {read.length > 0 && (
              <details class="fold ruled">
                <summary>Recently read</summary>
                <Messages messages={read} />
              </details>
            )}
          </>
        )}
      </Loaded>
    </Panel>
  );
}

function Messages({ messages }: { messages: Message[] }): VNode {
  return (
    <List items={messages} empty={<Empty title="No unread mail" />}>
      {({ position, from, at, text }) => (
        <li key={position} class="item entry">
          <strong>{from.name}</strong>
          <Time at={at} />
          <Markdown text={text} />
          <div class="meta">
            {from.id === SHOAL.id ? <TaskLink notice={text} /> : <ReplyButton to={from} />}
          </div>
        </li>
      )}
    </List>
  );
}

function TaskLink({ notice }: { notice: string }): VNode | null {
  const id = notice.match(/^.* task (\S*\w)\.$/m)?.[1];
  return id ? <a href={taskHref(id)}>Open the task</a> : null;
}

function ReplyButton({ to }: { to: Message["from"] }): VNode {
  return (
    <DialogButton
      label="Reply"
      confirm="Send"
      operation="swarm_send"
      title={`Reply to ${to.name}`}
      act={(send, { message = "" }) => send({ mysis: to.id, message })}
    >
      <Field label="Message">
        <textarea name="message" rows={4} required />
      </Field>
    </DialogButton>
  );
}
