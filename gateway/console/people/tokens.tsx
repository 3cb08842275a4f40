import { DEFAULT_SCOPES, PERSON_SCOPES } from "@shoal/contracts/access/scopes";
import { hasScope, personOf } from "@shoal/contracts/caller";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Send } from "../data/api.ts";
import { href, useParams } from "../data/params.ts";
import { useMay, useMe } from "../data/session.ts";
import { useRead } from "../data/use-load.ts";
import { CopyLine, DialogButton, type Fields, itemsOf } from "../ui/actions.tsx";
import { Field } from "../ui/fields.tsx";
import { May } from "../ui/may.tsx";
import { Badge, Panel, Tags, Time } from "../ui/parts.tsx";
import { Empty, List, Loaded } from "../ui/states.tsx";

const DAY_SECONDS = 86_400;
const GRANTABLE = [...DEFAULT_SCOPES, "tokens", "admin"];

/** An admin's list holds everyone's, unless the URL names a person. */
export function Tokens(): VNode {
  const { params, hrefWith } = useParams();
  const [made, setMade] = useState<{ name: string; token: string }>();
  const mayAudit = useMay()("access_audit");
  const none = (
    <Empty title="No tokens yet">
      Give each client its own, so that you can tell them apart and revoke one.
    </Empty>
  );
  const actions = (
    <>
      {params.person && <a href={hrefWith({ person: undefined })}>Everyone's</a>}
      <CreateButton onMade={setMade} />
    </>
  );
  return (
    <Panel title={params.person ? `Tokens of ${params.person}` : "Tokens"} actions={actions}>
      {made && (
        <div class="notice accent" role="status">
          Copy the token of {made.name} now. It is not shown again.
          <CopyLine text={made.token} />
        </div>
      )}
      <Loaded load={useRead("access", "access_token_list", {})}>
        {({ tokens }) => (
          <List
            items={tokens.filter((token) => !params.person || personOf(token) === params.person)}
            empty={none}
          >
            {({ id, name, person, scopes, tools, created_at, created_by, last_call_at, expires_at }) => (
              <li key={id} class="item">
                <span>
                  <strong>
                    {mayAudit ? <a href={href("/system", { tab: "audit", token: id })}>{name}</a> : name}
                  </strong>{" "}
                  {person && <Badge tone="accent">{person}</Badge>}
                </span>
                <RevokeButton id={id} name={name} person={person} />
                <span class="meta">
                  <Scopes scopes={scopes} />
                  {tools && <span>only {tools.join(", ")}</span>}
                </span>
                <span class="quiet small">
                  Made <Time at={created_at} /> by {created_by} · <LastCall at={last_call_at} />
                  {expires_at && (
                    <>
                      {Date.parse(expires_at) > Date.now() ? " · expires " : " · expired "}
                      <Time at={expires_at} />
                    </>
                  )}
                </span>
              </li>
            )}
          </List>
        )}
      </Loaded>
    </Panel>
  );
}

export function LastCall({ at }: { at?: string }): VNode {
  return at ? (
    <>
      last call <Time at={at} />
    </>
  ) : (
    <>no call yet</>
  );
}

export function Scopes({ scopes }: { scopes: string[] }): VNode {
  if (scopes.includes("admin")) return <Badge tone="warn">admin</Badge>;
  const ofServices = DEFAULT_SCOPES.filter((scope) => PERSON_SCOPES.includes(scope));
  const hasAll = ofServices.every((scope) => scopes.includes(scope));
  return (
    <Tags
      tags={hasAll ? ["read and write", ...scopes.filter((scope) => !ofServices.includes(scope))] : scopes}
    />
  );
}

export function RevokeButton({ id, name, person }: { id: string; name: string; person?: string }): VNode {
  const isInUse = useMe().id === id;
  return (
    <DialogButton
      label="Revoke"
      operation="access_token_revoke"
      look="danger"
      title={`Revoke ${person ? `${person}'s ` : ""}${name}?`}
      act={(send) => send({ name: id })}
    >
      <p>
        Whatever uses this token loses its access within a second. So does any OAuth client that it allowed.
      </p>
      {isInUse && <p class="notice warn">This browser is signed in with it.</p>}
    </DialogButton>
  );
}

/** Offers the scopes that the signed-in token can pass on. */
export function ScopeChoice({ checked }: { checked: readonly string[] }): VNode {
  const me = useMe();
  const offered = [...new Set([...GRANTABLE, ...me.scopes.filter((scope) => scope.startsWith("upstream:"))])];
  return (
    <fieldset class="pair">
      <legend>Scopes</legend>
      {offered
        .filter((scope) => hasScope(me, scope))
        .map((scope) => (
          <label key={scope}>
            <input type="checkbox" name="scopes" value={scope} defaultChecked={checked.includes(scope)} />{" "}
            {scope}
          </label>
        ))}
    </fieldset>
  );
}

function CreateButton({ onMade }: { onMade(made: { name: string; token: string }): void }): VNode {
  const me = useMe();
  const { person: listed } = useParams().params;
  const [person, setPerson] = useState(listed ?? "");
  async function create(send: Send<"access_token_create">, fields: Fields, form: FormData): Promise<void> {
    const tools = itemsOf(fields.tools);
    onMade(
      await send({
        name: fields.name ?? "",
        person: fields.person,
        scopes: form.getAll("scopes") as string[],
        tools: tools.length > 0 ? tools : undefined,
        expires_in_seconds: fields.days ? Number(fields.days) * DAY_SECONDS : undefined,
      }),
    );
  }
  // Mounted servers act with the owner's files and logins, so another person gets them only if that is asked for.
  const isForOther = person.trim() !== "" && person.trim() !== personOf(me);
  const usual = DEFAULT_SCOPES.filter((scope) => !isForOther || PERSON_SCOPES.includes(scope));
  return (
    <DialogButton
      label="New token"
      confirm="Create"
      operation="access_token_create"
      title="Create a token"
      act={create}
    >
      <Field label="Name">
        <input name="name" required autocomplete="off" />
      </Field>
      <May call="access_person_list">
        <Field label="Person" hint="It reads what is private to them">
          <input
            name="person"
            placeholder="You"
            autocomplete="off"
            value={person}
            onInput={({ currentTarget }) => setPerson(currentTarget.value)}
          />
        </Field>
      </May>
      <ScopeChoice checked={usual} />
      <Field label="Only these tools" hint="Such as recall, memory/*. It then works only over MCP">
        <input name="tools" placeholder="All" autocomplete="off" />
      </Field>
      <Field label="Days until it expires">
        <input name="days" type="number" min={1} max={3650} placeholder="Never" />
      </Field>
    </DialogButton>
  );
}
