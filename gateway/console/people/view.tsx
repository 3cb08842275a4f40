import { PERSON_SCOPES } from "@shoal/contracts/access/scopes";
import { INVITATION_FRAGMENT } from "@shoal/contracts/console";
import type { OutputOf } from "@shoal/contracts/registry";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { href } from "../data/params.ts";
import { useMay, useMe } from "../data/session.ts";
import { useRead } from "../data/use-load.ts";
import { ActionButton, CopyLine, DialogButton } from "../ui/actions.tsx";
import { Field } from "../ui/fields.tsx";
import { counted } from "../ui/format.ts";
import { Badge, Page, Panel, Time } from "../ui/parts.tsx";
import { Empty, List, Loaded } from "../ui/states.tsx";
import { Clients } from "./clients.tsx";
import { LastCall, ScopeChoice, Tokens } from "./tokens.tsx";

type Invitation = OutputOf<"access_person_invite">;
type Person = OutputOf<"access_person_list">["people"][number];
type Inviting = { onInvited(invitation: Invitation): void };

/** An admin sees everyone here, and all tokens under System. Anyone else sees what is their own. */
export function PeopleView(): VNode {
  const { person } = useMe();
  const isAdmin = useMay()("access_person_list");
  const [invitation, setInvitation] = useState<Invitation>();
  const anotherMachine = person && (
    <ActionButton
      label="Sign in on another machine"
      operation="access_person_invite"
      act={(send) => send({ name: person }).then(setInvitation)}
    />
  );
  return (
    <Page title="People" subtitle={person && `You are ${person}.`} actions={anotherMachine}>
      {invitation && <InvitationLink key={invitation.code} {...invitation} />}
      {isAdmin ? <People onInvited={setInvitation} /> : <Tokens />}
      <Clients />
    </Page>
  );
}

function InvitationLink({ name, code, expires_at }: Invitation): VNode {
  return (
    <div class="notice accent" role="status">
      <span>
        This link signs {name} in, once. It is not shown again, and expires <Time at={expires_at} />.
      </span>
      <CopyLine text={`${location.origin}/${INVITATION_FRAGMENT}${code}`} />
      {/^(localhost|127\.|\[::1\])/.test(location.hostname) && (
        <span>
          For another machine, replace {location.host} with an address by which it reaches this Shoal.
        </span>
      )}
    </div>
  );
}

function People({ onInvited }: Inviting): VNode {
  const none = (
    <Empty title="You work alone here">
      Invite somebody to share this Shoal. What each of you stores stays private until it is shared.
    </Empty>
  );
  return (
    <Panel title="In this space" actions={<InviteButton onInvited={onInvited} />}>
      <Loaded load={useRead("access", "access_person_list", {})}>
        {({ people }) => (
          <List items={people} empty={none}>
            {(person) => <PersonRow key={person.name} person={person} onInvited={onInvited} />}
          </List>
        )}
      </Loaded>
    </Panel>
  );
}

function PersonRow({ person, onInvited }: Inviting & { person: Person }): VNode {
  const { name, state, admin, tokens, added_at, added_by, invited_until, last_call_at } = person;
  const me = useMe();
  // An invitation opens all that a person has stored, so only the owner makes one for somebody who has joined.
  const mayInvite = state === "invited" || me.person === undefined;
  const hasExpired = invited_until !== undefined && Date.parse(invited_until) <= Date.now();
  return (
    <li class="item">
      <span>
        <strong>{name}</strong> {state !== "active" && <Badge>{state}</Badge>}{" "}
        {admin && <Badge tone="warn">admin</Badge>}
      </span>
      <div class="row">
        {mayInvite && <InviteButton person={person} onInvited={onInvited} />}
        {state !== "removed" && (
          <DialogButton
            label="Remove"
            operation="access_person_remove"
            look="danger"
            title={`Remove ${name}?`}
            act={(send) => send({ name })}
          >
            <p>
              Their tokens, clients and invitation end at once. What they stored stays as private or shared as
              it is.
            </p>
          </DialogButton>
        )}
      </div>
      <span class="quiet small">
        Added <Time at={added_at} /> by {added_by}
        {tokens > 0 && (
          <>
            {" · "}
            <a href={href("/system", { tab: "tokens", person: name })}>{counted(tokens, "token")}</a> ·{" "}
            <LastCall at={last_call_at} />
          </>
        )}
        {invited_until && (
          <>
            {hasExpired ? " · invitation expired " : " · invitation expires "}
            <Time at={invited_until} />
          </>
        )}
      </span>
    </li>
  );
}

function InviteButton({ person, onInvited }: Inviting & { person?: Person }): VNode {
  const again = person !== undefined && person.state !== "invited";
  return (
    <DialogButton
      label={person ? "Invite again" : "Invite"}
      confirm="Make a link"
      operation="access_person_invite"
      title={person ? `Invite ${person.name} again?` : "Invite a person"}
      act={(send, { name = person?.name ?? "" }, form) =>
        send({ name, again, scopes: form.getAll("scopes") as string[] }).then(onInvited)
      }
    >
      {!person && (
        <Field label="Name" hint="Such as ana or ana.silva. It stays theirs for good">
          <input name="name" required autocomplete="off" autocapitalize="none" />
        </Field>
      )}
      {person && (
        <p class={again ? "notice warn" : undefined}>
          {again
            ? `Whoever opens the link reads all that is private to ${person.name}.`
            : "The earlier link stops working."}
        </p>
      )}
      <ScopeChoice checked={person?.admin ? [...PERSON_SCOPES, "admin"] : PERSON_SCOPES} />
    </DialogButton>
  );
}
