import { DEFAULT_SCOPES } from "@shoal/contracts/access/scopes";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Send } from "../data/api.ts";
import { href } from "../data/params.ts";
import { useRead } from "../data/use-load.ts";
import { CopyLine, DialogButton, type Fields } from "../ui/actions.tsx";
import { Field } from "../ui/fields.tsx";
import { Panel, Table, Tags, Time, Unseen } from "../ui/parts.tsx";
import { Empty, Loaded } from "../ui/states.tsx";

const HEADINGS = [
  "Name",
  "Scopes",
  "Created",
  "Last call",
  "Expires",
  <Unseen key="actions">Actions</Unseen>,
];

export function Tokens(): VNode {
  const [made, setMade] = useState<{ name: string; token: string }>();
  return (
    <Panel title="Tokens" actions={<CreateButton onMade={setMade} />}>
      {made && (
        <div class="notice" role="status">
          Copy the token of {made.name} now. It is not shown again.
          <CopyLine text={made.token} />
        </div>
      )}
      <Loaded load={useRead("access", "access_token_list", {})}>
        {({ tokens }) =>
          tokens.length === 0 ? (
            <Empty title="No tokens yet">
              Give each client its own, so that you can tell them apart and revoke one.
            </Empty>
          ) : (
            <Table label="Tokens" headings={HEADINGS}>
              {tokens.map(({ id, name, scopes, created_at, last_call_at, expires_at }) => (
                <tr key={id}>
                  <td>
                    <a href={href("/system", { tab: "audit", token: id })}>{name}</a>
                  </td>
                  <td>
                    <span class="meta">
                      <Tags tags={summaryOf(scopes)} />
                    </span>
                  </td>
                  {[created_at, last_call_at, expires_at].map((at, column) => (
                    <td key={column}>{at ? <Time at={at} /> : <span class="quiet">never</span>}</td>
                  ))}
                  <td class="actions">
                    <RevokeButton id={id} name={name} />
                  </td>
                </tr>
              ))}
            </Table>
          )
        }
      </Loaded>
    </Panel>
  );
}

function summaryOf(scopes: string[]): string[] {
  if (scopes.includes("admin")) return ["admin"];
  return DEFAULT_SCOPES.every((scope) => scopes.includes(scope)) ? ["all but admin"] : scopes;
}

function RevokeButton({ id, name }: { id: string; name: string }): VNode {
  return (
    <DialogButton
      label="Revoke"
      operation="access_token_revoke"
      look="danger"
      title={`Revoke ${name}?`}
      act={(send) => send({ name: id })}
    >
      <p>Whatever uses this token loses its access within a second.</p>
    </DialogButton>
  );
}

function CreateButton({ onMade }: { onMade(made: { name: string; token: string }): void }): VNode {
  async function create(
    send: Send<"access_token_create">,
    { name = "", days }: Fields,
    form: FormData,
  ): Promise<void> {
    const scopes = form.getAll("scope") as string[];
    const expires_in_seconds = days ? Number(days) * 86_400 : undefined;
    onMade(await send({ name, scopes, expires_in_seconds }));
  }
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
      <fieldset class="pair">
        <legend>Scopes</legend>
        {[...DEFAULT_SCOPES, "admin"].map((scope) => (
          <label key={scope}>
            <input type="checkbox" name="scope" value={scope} defaultChecked={scope !== "admin"} /> {scope}
          </label>
        ))}
      </fieldset>
      <Field label="Days until it expires">
        <input name="days" type="number" min={1} placeholder="Never" />
      </Field>
    </DialogButton>
  );
}
