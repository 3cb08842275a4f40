import { SERVICES, type ServiceName } from "@shoal/contracts/operation";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { call } from "../data/api.ts";
import { useLoad } from "../data/use-load.ts";
import { DialogButton } from "../ui/actions.tsx";
import { counted, figure } from "../ui/format.ts";
import { Badge, Panel } from "../ui/parts.tsx";
import { Loaded } from "../ui/states.tsx";

export function Projections(): VNode {
  return (
    <div class="services">
      {SERVICES.map((service) => (
        <ServiceModels key={service} service={service} />
      ))}
    </div>
  );
}

function ServiceModels({ service }: { service: ServiceName }): VNode {
  // A follower's lag also grows with the logs of the others.
  const load = useLoad((signal) => call(`${service}_projections`, {}, { signal }), service, SERVICES);
  const [rebuilt, setRebuilt] = useState<string[]>([]);
  const actions = (
    <>
      {load.data && <span class="quiet small">{counted(load.data.head, "event")}</span>}
      <DialogButton
        label="Rebuild"
        operation={`${service}_rebuild`}
        title={`Rebuild ${service}?`}
        act={async (send) => setRebuilt((await send({})).rebuilt)}
      >
        <p>Its log is replayed into fresh read models, for every space. Reads and writes go on meanwhile.</p>
      </DialogButton>
    </>
  );
  return (
    <Panel title={service} actions={actions}>
      <Loaded load={load}>
        {({ projections, followers }) => (
          <ul class="list">
            {projections.map(({ name, version }) => (
              <li key={name} class="item">
                <span>
                  {name} <span class="quiet small">version {version}</span>
                </span>
                <Badge tone="good">{rebuilt.includes(name) ? "rebuilt" : "up to date"}</Badge>
              </li>
            ))}
            {followers.map(({ name, source, position, lag }) => (
              <li key={`${source} ${name}`} class="item">
                <span>
                  {name}{" "}
                  <span class="quiet small">
                    follows {source}, at {figure(position)}
                  </span>
                </span>
                <Lag lag={lag} />
              </li>
            ))}
          </ul>
        )}
      </Loaded>
    </Panel>
  );
}

function Lag({ lag }: { lag?: number }): VNode {
  if (lag === undefined) return <Badge tone="bad">source is down</Badge>;
  return lag > 0 ? <Badge tone="warn">{figure(lag)} behind</Badge> : <Badge tone="good">up to date</Badge>;
}
