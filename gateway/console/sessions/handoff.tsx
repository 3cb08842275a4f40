import type { VNode } from "preact";
import { useRead } from "../data/use-load.ts";
import { CopyButton } from "../ui/actions.tsx";
import { ModalButton } from "../ui/modal.tsx";
import { Scroller } from "../ui/parts.tsx";
import { Empty, Loaded } from "../ui/states.tsx";

/** One session, or a repository's last. */
type Subject = { id: string } | { repo: string };

export function HandoffButton({ of }: { of: Subject }): VNode {
  return (
    <ModalButton label="Handoff" look="primary" title="Where the session stopped" wide>
      {(close) => <Handoff of={of} onClose={close} />}
    </ModalButton>
  );
}

function Handoff({ of, onClose }: { of: Subject; onClose(): void }): VNode {
  const load = useRead("memory", "memory_handoff", { ...of, any_project: true });
  return (
    <div class="handoff stack">
      <p class="quiet">Paste this into any agent, and it can go on from here.</p>
      <Loaded load={load}>
        {({ text }) =>
          text ? (
            <Scroller label="Handoff">
              <pre>{text}</pre>
            </Scroller>
          ) : (
            <Empty title="There is no session to go on from" />
          )
        }
      </Loaded>
      <div class="row end">
        <button type="button" onClick={onClose}>
          Close
        </button>
        {load.data?.text && <CopyButton text={load.data.text} look="primary" />}
      </div>
    </div>
  );
}
