import type { OutputOf } from "@shoal/contracts/registry";
import type { MemberView } from "@shoal/contracts/swarm/operations";
import type { VNode } from "preact";
import type { Send } from "../data/api.ts";
import { href, useParams } from "../data/params.ts";
import { ActionButton, DialogButton, type Fields } from "../ui/actions.tsx";
import { Field } from "../ui/fields.tsx";
import { caption } from "../ui/format.ts";
import { Badge, Meter, Panel, type Tone } from "../ui/parts.tsx";
import { Empty, List } from "../ui/states.tsx";

type Status = OutputOf<"swarm_status">;

const TONES: Partial<Record<MemberView["state"], Tone>> = {
  running: "good",
  stopped: "warn",
  errored: "bad",
};

export function Members({ status: { members, max_myses, providers } }: { status: Status }): VNode {
  const { member: chosen } = useParams().params;
  const none = (
    <Empty title="The swarm is empty">
      Create a mysis, or let a client join with <code>zoea_join</code>.
    </Empty>
  );
  return (
    <Panel
      title={`${members.length} of ${max_myses} places`}
      actions={<CreateButton providers={providers} />}
    >
      <List items={members} empty={none}>
        {({ id, name, person, state, parked, waits_for, provider, model, unread }) => (
          <li key={id}>
            <a class="item" href={href("/swarm", { member: id })} aria-current={id === chosen || undefined}>
              <strong>{name}</strong>
              {waits_for ? (
                <Badge tone="warn">waits</Badge>
              ) : (
                <Badge tone={TONES[state]}>{parked ? "parked" : state}</Badge>
              )}
              <span class="meta">
                {caption(person, provider ?? "outside client", model, unread > 0 && `${unread} unread`)}
              </span>
            </a>
          </li>
        )}
      </List>
    </Panel>
  );
}

export function Budget({ status }: { status: Status }): VNode {
  const renew = <ActionButton label="Renew" operation="swarm_renew" act={(send) => send({})} />;
  return (
    <Panel title="Swarm budget" actions={renew}>
      <div class="padded stack">
        <Meters {...status} />
      </div>
    </Panel>
  );
}

export function Meters({ spent, budget }: Pick<Status, "spent" | "budget">): VNode {
  return (
    <>
      <Meter label="Turns" spent={spent.turns} of={budget.turns} />
      <Meter label="Tokens" spent={spent.tokens} of={budget.tokens} />
    </>
  );
}

function CreateButton({ providers }: Pick<Status, "providers">): VNode {
  const { go } = useParams();
  async function create(
    send: Send<"swarm_create">,
    { name = "", provider, instructions, turns, tokens }: Fields,
  ): Promise<void> {
    const budget = { turns: Number(turns) || undefined, tokens: Number(tokens) || undefined };
    const { id } = await send({ name, provider, instructions, budget });
    go({ member: id, before: undefined });
  }
  return (
    <DialogButton
      label="New mysis"
      confirm="Create"
      operation="swarm_create"
      title="Create a mysis"
      act={create}
    >
      {providers.length === 0 && (
        <p class="notice warn">
          A mysis needs a language model. Add one to the config file, under <code>providers</code>.
        </p>
      )}
      <Field label="Name">
        <input name="name" required autocomplete="off" />
      </Field>
      <Field label="Provider">
        <select name="provider">
          <option value="">Default</option>
          {providers.map((provider) => (
            <option key={provider}>{provider}</option>
          ))}
        </select>
      </Field>
      <Field label="Instructions">
        <textarea name="instructions" rows={4} />
      </Field>
      <div class="pair">
        <Field label="Budget in turns">
          <input name="turns" type="number" min={1} placeholder="Default" />
        </Field>
        <Field label="Budget in tokens">
          <input name="tokens" type="number" min={1} placeholder="Default" />
        </Field>
      </div>
    </DialogButton>
  );
}
