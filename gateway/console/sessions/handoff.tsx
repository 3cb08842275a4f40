import type { VNode } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useRead } from "../data/use-load.ts";
import { CopyButton } from "../ui/actions.tsx";
import { Scroller } from "../ui/parts.tsx";
import { ignoreSecondTap } from "../ui/second-tap.ts";
import { Empty, Loaded } from "../ui/states.tsx";

/** One session, or a repository's last. */
type Subject = { id: string } | { repo: string };

export function HandoffButton({ of }: { of: Subject }): VNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <button
        type="button"
        class="primary"
        onClick={(press) => {
          ignoreSecondTap(press);
          setOpen(true);
        }}
      >
        Handoff
      </button>
      {isOpen && <Handoff of={of} onClose={() => setOpen(false)} />}
    </>
  );
}

function Handoff({ of, onClose }: { of: Subject; onClose(): void }): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  const load = useRead("memory", "memory_handoff", { ...of, any_project: true });
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} class="handoff" aria-labelledby={titleId} onClose={onClose}>
      <div class="stack">
        <h2 id={titleId}>Where the session stopped</h2>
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
          <button type="button" onClick={() => dialog.current?.close()}>
            Close
          </button>
          {load.data?.text && <CopyButton text={load.data.text} look="primary" />}
        </div>
      </div>
    </dialog>
  );
}
