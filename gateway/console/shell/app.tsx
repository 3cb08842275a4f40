import { INVITATION_FRAGMENT, LINK_FRAGMENT } from "@shoal/contracts/console";
import type { Problem } from "@shoal/contracts/problem";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { isPassing, problemOf, sessionEvents } from "../data/api.ts";
import { type Me, SignedIn, signIn } from "../data/session.ts";
import { TeamProvider } from "../memory/team.tsx";
import { Invitation } from "../people/invitation.tsx";
import { CopyLine } from "../ui/actions.tsx";
import { Loading, Trouble } from "../ui/states.tsx";
import { Frame } from "./frame.tsx";

const RETRY_MS = 2000;
const ENDED = {
  kind: "unauthenticated",
  code: "invalid_session",
  message: "This session has ended.",
} as const;

export function App(): VNode {
  const [session, setSession] = useState<{ me?: Me; problem?: Problem }>();

  useEffect(() => {
    function begin(): void {
      signIn().then(
        (me) => setSession({ me }),
        (error) => {
          const problem = problemOf(error);
          setSession({ problem });
          if (isPassing(problem)) setTimeout(begin, RETRY_MS);
        },
      );
    }
    begin();
    sessionEvents.addEventListener("refused", () =>
      setSession((now) => (now?.me ? { problem: ENDED } : now)),
    );
    sessionEvents.addEventListener("left", () => setSession({}));
    // A link was pasted into this tab, or another tab signed in or out.
    addEventListener("hashchange", () => {
      if ([LINK_FRAGMENT, INVITATION_FRAGMENT].some((start) => location.hash.startsWith(start)))
        location.reload();
    });
    addEventListener("storage", () => location.reload());
  }, []);

  if (location.hash.startsWith(INVITATION_FRAGMENT)) return <Invitation />;
  if (!session) return <Loading />;
  if (!session.me) return <SignedOut problem={session.problem} />;
  return (
    <SignedIn.Provider value={session.me}>
      <TeamProvider>
        <Frame me={session.me} />
      </TeamProvider>
    </SignedIn.Provider>
  );
}

function SignedOut({ problem }: { problem?: Problem }): VNode {
  return (
    <main class="signed-out stack">
      <img src="/console/icon.svg" alt="" width={40} height={40} />
      <h1>Sign in to Shoal</h1>
      <Trouble problem={problem} />
      <p class="quiet">Run this in a terminal. It opens a link that signs one browser in.</p>
      <CopyLine text="shoal open" />
    </main>
  );
}
