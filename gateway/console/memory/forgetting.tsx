import { RESTORE_DAYS } from "@shoal/contracts/memory/limits";
import type { VNode } from "preact";
import { useLocation } from "preact-iso/router";
import { useParams } from "../data/params.ts";
import { useRead } from "../data/use-load.ts";
import { ActionButton, DialogButton } from "../ui/actions.tsx";
import { CursorPager } from "../ui/navigation.tsx";
import { Panel, Time } from "../ui/parts.tsx";
import { Empty, List, Loaded } from "../ui/states.tsx";
import { Excerpt } from "../ui/text.tsx";
import { nameOf, titleOf } from "./rows.tsx";

export function ForgetButton({ id, name, back }: { id: string; name: string; back: string }): VNode {
  const { route } = useLocation();
  return (
    <DialogButton
      label="Forget"
      operation="memory_forget"
      title={`Forget “${name}”?`}
      act={(send) => send({ id }).then(() => route(back, true))}
    >
      <p>No client will find it any more. It can be restored for {RESTORE_DAYS} days, and is then erased.</p>
    </DialogButton>
  );
}

export function EraseButton({ id, name, back }: { id: string; name: string; back?: string }): VNode {
  const { route } = useLocation();
  return (
    <DialogButton
      label="Erase"
      operation="memory_erase"
      look="danger"
      title={`Erase “${name}” for good?`}
      act={(send) => send({ id }).then(() => back && route(back, true))}
    >
      <p>Its text is destroyed, in the log too. This cannot be undone.</p>
    </DialogButton>
  );
}

export function Forgotten(): VNode {
  const { cursor } = useParams().params;
  const none = (
    <Empty title="Nothing is forgotten">What you forget waits here for {RESTORE_DAYS} days.</Empty>
  );
  return (
    <Panel title="Waiting to be erased">
      <Loaded load={useRead("memory", "memory_forgotten", { cursor })}>
        {(page) => (
          <>
            <List items={page.results} empty={none}>
              {(row) => (
                <li key={row.id} class="item">
                  <strong>{titleOf(row)}</strong>
                  <div class="row">
                    <ActionButton
                      label="Restore"
                      operation="memory_restore"
                      act={(send) => send({ id: row.id })}
                    />
                    <EraseButton id={row.id} name={nameOf(row, row.text)} />
                  </div>
                  <Excerpt text={row.text} oneLine />
                  <span class="quiet small">
                    Forgotten <Time at={row.forgotten_at} /> · to be erased <Time at={row.erase_at} />
                  </span>
                </li>
              )}
            </List>
            <CursorPager cursor={page.cursor} />
          </>
        )}
      </Loaded>
    </Panel>
  );
}
