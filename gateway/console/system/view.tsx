import type { VNode } from "preact";
import { Tokens } from "../people/tokens.tsx";
import { Tabs, useTab } from "../ui/navigation.tsx";
import { Page } from "../ui/parts.tsx";
import { Audit } from "./audit.tsx";
import { Events } from "./events.tsx";
import { Projections } from "./projections.tsx";
import { Status } from "./status.tsx";
import { Upstreams } from "./upstreams.tsx";

const TABS = {
  status: { label: "Status", View: Status },
  servers: { label: "Servers", View: Upstreams },
  tokens: { label: "Tokens", View: Tokens },
  audit: { label: "Audit", View: Audit },
  events: { label: "Events", View: Events },
  projections: { label: "Projections", View: Projections },
};

export function SystemView(): VNode {
  const { View } = TABS[useTab(TABS)];
  return (
    <Page title="System" actions={<Tabs tabs={TABS} />}>
      <View />
    </Page>
  );
}
