import { CONSENT_PATH, REVIEW_PATH, type Review } from "@shoal/contracts/oauth";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { callGateway } from "../data/api.ts";
import { type Me, signIn } from "../data/session.ts";
import { useAction } from "../data/use-action.ts";
import { useLoad } from "../data/use-load.ts";
import { Loading, Trouble } from "../ui/states.tsx";
import { describeScope, isTickedAtFirst } from "./scopes.ts";
import { SignIn } from "./sign-in.tsx";

/** Another site can open this page under a pointer that is in the middle of a double click. */
const SETTLE_MS = 600;

/** Where an OAuth client sends its user. The page's query is the client's request. */
export function ConsentPage(): VNode {
  const { data, problem } = useLoad(load, null, []);
  useEffect(() => {
    document.title = "Allow a client · Shoal";
    // Another tab signed in or out.
    addEventListener("storage", () => location.reload());
  }, []);

  // A browser that is signed in with a token that cannot consent needs another.
  const needsSignIn =
    data === null || problem?.kind === "unauthenticated" || problem?.code === "insufficient_scope";
  return (
    <main class="consent stack">
      <img src="/console/icon.svg" alt="" width={40} height={40} />
      {needsSignIn ? (
        <SignIn problem={problem} />
      ) : problem ? (
        <>
          <h1>This client cannot be allowed</h1>
          <Trouble problem={problem} />
        </>
      ) : data ? (
        <Question {...data} />
      ) : (
        <Loading />
      )}
    </main>
  );
}

async function load(): Promise<{ me: Me; review: Review } | null> {
  const me = await signIn();
  return me ? { me, review: await callGateway<Review>(REVIEW_PATH, { query: location.search }) } : null;
}

function Question({ me, review }: { me: Me; review: Review }): VNode {
  const { client_name, client_host, redirect_host, fault } = review;
  const [scopes, setScopes] = useState(review.scopes.filter(isTickedAtFirst));
  const [answerUrl, setAnswerUrl] = useState<string>();
  const { busy, problem, run } = useAction();
  const isSettled = useSettled();
  const toggle = (scope: string): void =>
    setScopes(review.scopes.filter((each) => scopes.includes(each) !== (each === scope)));

  function leave(url: string): void {
    setAnswerUrl(url);
    location.replace(url);
  }

  async function allow(): Promise<void> {
    const answer = { query: location.search, scopes };
    leave((await callGateway<{ redirect_url: string }>(CONSENT_PATH, answer)).redirect_url);
  }

  if (answerUrl) return <Answered url={answerUrl} destination={redirect_host} />;

  return (
    <>
      <h1>
        Let “<bdi>{client_name}</bdi>” use Shoal?
      </h1>
      <dl>
        <dt>Acts as</dt>
        <dd>
          {me.person ?? "the owner"}
          {me.space !== "default" && `, in the space ${me.space}`}
        </dd>
        <dt>Named by</dt>
        <dd>{client_host ?? "itself, so the name proves nothing"}</dd>
        <dt>Access goes to</dt>
        <dd>
          <strong>{redirect_host}</strong>
        </dd>
      </dl>
      {!fault && (
        <p class="notice warn">
          {review.is_local && "That is a program on this computer, and any program can claim this name. "}
          Allow it only if you have just asked this client to connect.
        </p>
      )}
      {!fault && (
        <fieldset>
          <legend>It may</legend>
          {review.scopes.map((scope) => (
            <label key={scope}>
              <input type="checkbox" checked={scopes.includes(scope)} onChange={() => toggle(scope)} />
              <span>{describeScope(scope)}</span> <code class="quiet">{scope}</code>
            </label>
          ))}
        </fieldset>
      )}
      <Trouble problem={fault ? { message: fault } : problem} />
      <div class="row end">
        <button type="button" onClick={() => leave(review.refusal_url)}>
          {fault ? "Return to the client" : "Deny"}
        </button>
        {!fault && (
          <button
            type="button"
            class="primary"
            disabled={!isSettled || scopes.length === 0}
            aria-disabled={busy}
            onClick={() => run(allow)}
          >
            Allow
          </button>
        )}
      </div>
    </>
  );
}

/** The page stays open when the answer goes to an app, and the browser may first ask whether to open that. */
function Answered({ url, destination }: { url: string; destination: string }): VNode {
  return (
    <>
      <h1>Back to the client</h1>
      <p>
        If nothing happens, <a href={url}>open {destination}</a>. Then you can close this tab.
      </p>
    </>
  );
}

/** Whether the page has been in front for long enough that a press is meant for it. */
function useSettled(): boolean {
  const [isSettled, setSettled] = useState(false);
  useEffect(() => {
    let timer: ReturnType<typeof setTimeout>;
    function restart(): void {
      clearTimeout(timer);
      setSettled(false);
      timer = setTimeout(() => setSettled(document.hasFocus()), SETTLE_MS);
    }
    restart();
    for (const type of ["focus", "blur"]) addEventListener(type, restart);
  }, []);
  return isSettled;
}
