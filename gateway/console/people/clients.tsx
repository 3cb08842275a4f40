import type { VNode } from "preact";
import { useRead } from "../data/use-load.ts";
import { DialogButton } from "../ui/actions.tsx";
import { Badge, Panel, Time } from "../ui/parts.tsx";
import { Empty, List, Loaded } from "../ui/states.tsx";
import { LastCall, RevokeButton, Scopes } from "./tokens.tsx";

/** Those that were let in with OAuth. */
export function Clients(): VNode {
  const enabled = useRead("access", "access_oauth_status", {}).data?.enabled;
  const actions = enabled !== undefined && (
    <>
      <Badge tone={enabled ? "good" : undefined}>OAuth is {enabled ? "on" : "off"}</Badge>
      <OAuthSwitch enabled={!enabled} />
    </>
  );
  const none = (
    <Empty title="No client has been authorised">
      A client that takes no token, such as a hosted chat, signs in with OAuth and asks for your consent.
    </Empty>
  );
  return (
    <Panel title="Authorised clients" actions={actions}>
      <Loaded load={useRead("access", "access_grant_list", {})}>
        {({ grants }) => (
          <List items={grants} empty={none}>
            {({ id, client_name, redirect_host, person, scopes, created_at, last_call_at }) => (
              <li key={id} class="item">
                <span>
                  <strong>
                    <bdi>{client_name}</bdi>
                  </strong>{" "}
                  <span class="quiet">at {redirect_host}</span>{" "}
                  {person && <Badge tone="accent">{person}</Badge>}
                </span>
                <RevokeButton id={id} name={client_name} person={person} />
                <span class="meta">
                  <Scopes scopes={scopes} />
                </span>
                <span class="quiet small">
                  Authorised <Time at={created_at} /> · <LastCall at={last_call_at} />
                </span>
              </li>
            )}
          </List>
        )}
      </Loaded>
    </Panel>
  );
}

function OAuthSwitch({ enabled }: { enabled: boolean }): VNode {
  const label = enabled ? "Turn on" : "Turn off";
  return (
    <DialogButton
      label={label}
      operation="access_oauth_switch"
      title={`${label} OAuth?`}
      act={(send) => send({ enabled })}
    >
      <p>
        {enabled
          ? "Any client that reaches this server may then register. It gets in only with a signed-in person's consent."
          : "No new client can sign in. Those that have signed in stay until they are revoked."}
      </p>
    </DialogButton>
  );
}
