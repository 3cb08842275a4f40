import type { ShownStep } from "@shoal/contracts/memory/replies";
import { Fragment, type VNode } from "preact";
import { placeIn, useParams } from "../data/params.ts";
import type { Load } from "../data/use-load.ts";
import { EraseButton, ForgetButton } from "../memory/forgetting.tsx";
import { pathEnd, repoHref } from "../memory/links.ts";
import { nameOf } from "../memory/rows.tsx";
import { ShareButton, SharingBadge } from "../memory/sharing.tsx";
import { MayChange } from "../memory/team.tsx";
import { caption, counted, figure } from "../ui/format.ts";
import { Pager } from "../ui/navigation.tsx";
import { Page, Tags, Time } from "../ui/parts.tsx";
import { Loaded } from "../ui/states.tsx";
import { HandoffButton } from "./handoff.tsx";
import { Message } from "./message.tsx";
import { Steps } from "./steps.tsx";
import { WINDOW_MESSAGES, type Window } from "./window.ts";

const BACK = { href: "/memory", label: "Memory" };

export function Session({ load, window }: { load: Load<Window>; window: Window }): VNode {
  const { id, title = "Untitled" } = window.memory;
  const name = nameOf(window.memory, window.memory.messages[0]?.text);
  const actions = (
    <>
      <HandoffButton of={{ id }} />
      <ShareButton thing={window.memory} name={name} />
      <MayChange thing={window.memory}>
        <ForgetButton id={id} name={name} back={BACK.href} />
        <EraseButton id={id} name={name} back={BACK.href} />
      </MayChange>
    </>
  );
  return (
    <Page title={title} back={BACK} subtitle={<About {...window} />} actions={actions}>
      <Loaded load={load}>
        {() => (
          <div class="stack">
            <Position {...window} offersSteps />
            <Timeline {...window} />
            <Position {...window} />
          </div>
        )}
      </Loaded>
    </Page>
  );
}

function About({ memory, message_count, step_count = 0 }: Window): VNode {
  const { repo, branch, tags } = memory.metadata;
  const steps = step_count > 0 && counted(step_count, "step");
  return (
    <span class="meta">
      <span>
        <Time at={memory.timestamp} /> · {caption(memory.source, counted(message_count, "message"), steps)}
        {repo && (
          <>
            {" · "}
            <a href={repoHref(repo)} title={repo}>
              {pathEnd(repo)}
            </a>
          </>
        )}
        {typeof branch === "string" && ` on ${branch}`}
      </span>
      <SharingBadge thing={memory} />
      <Tags tags={tags} />
    </span>
  );
}

function Timeline({ from, memory, message_count }: Window): VNode {
  const { params } = useParams();
  const [hit, hitStep] = [placeIn(params.at), placeIn(params.step)];
  const groups = Map.groupBy(memory.steps ?? [], ({ after }: ShownStep) => Math.min(after, message_count));
  const stepsAfter = (count: number): VNode | undefined => {
    const steps = groups.get(count);
    // The key makes a change of `steps` in the URL also reach the groups that were toggled by hand.
    return steps && <Steps key={params.steps} steps={steps} repo={memory.metadata.repo} hit={hitStep} />;
  };
  return (
    <ol class="messages">
      {from === 0 && stepsAfter(0)}
      {memory.messages.map((message, index) => {
        const [place, before] = [from + index, memory.messages[index - 1]];
        const continues =
          message.role === "assistant" && before?.role === "assistant" && before.name === message.name;
        return (
          <Fragment key={place}>
            <Message message={message} continues={continues} isHit={place === hit && hitStep === undefined} />
            {stepsAfter(place + 1)}
          </Fragment>
        );
      })}
    </ol>
  );
}

function Position({
  from,
  memory,
  message_count: total,
  offersSteps,
}: Window & { offersSteps?: boolean }): VNode {
  const { params, hrefWith, go } = useParams();
  const to = from + memory.messages.length;
  // Among long messages, fewer fit.
  const size = to < total ? to - from : WINDOW_MESSAGES;
  const at = (place: number): string =>
    hrefWith({ from: Math.max(0, place), at: undefined, step: undefined });
  const links = {
    First: from > size && at(0),
    Earlier: from > 0 && at(from - size),
    Later: to < total && at(to),
    Last: to + size < total && at(total - size),
  };
  const range =
    (from > 0 || to < total) &&
    `Messages ${figure(Math.min(from + 1, to))}–${figure(to)} of ${figure(total)}`;
  const unfold = offersSteps && Boolean(memory.steps?.length) && (
    <button
      type="button"
      class="plain"
      onClick={() => go({ steps: params.steps ? undefined : "open" }, { replace: true })}
    >
      {params.steps ? "Fold all steps" : "Unfold all steps"}
    </button>
  );
  return (
    <Pager links={links}>
      {(range || unfold) && (
        <span class="row">
          {range && <span>{range}</span>}
          {unfold}
        </span>
      )}
    </Pager>
  );
}
