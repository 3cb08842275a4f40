import type { VNode } from "preact";
import { acceptInvitation } from "../data/session.ts";
import { useAction } from "../data/use-action.ts";
import { CopyLine } from "../ui/actions.tsx";
import { Trouble } from "../ui/states.tsx";

/** The link works once, so opening it uses nothing up: a chat's preview may have done that first. */
export function Invitation(): VNode {
  const { busy, problem, run } = useAction();
  return (
    <main class="signed-out stack">
      <img src="/console/icon.svg" alt="" width={40} height={40} />
      <h1>You are invited to Shoal</h1>
      <p class="quiet">To connect the AI clients of your machine, run these in a terminal.</p>
      <CopyLine text={`shoal login '${location.origin}/${location.hash.replace(/[^\w#=-]/g, "")}'`} />
      <CopyLine text="shoal setup" />
      <p class="quiet">Or sign in only this browser. You can add a machine later, under People.</p>
      <Trouble problem={problem} />
      <button type="button" aria-disabled={busy} onClick={() => run(acceptInvitation)}>
        Continue in this browser
      </button>
    </main>
  );
}
