import type { VNode } from "preact";
import { useParams } from "../data/params.ts";
import { Tabs, useTab } from "../ui/navigation.tsx";
import { Page } from "../ui/parts.tsx";
import { Browse } from "./browse.tsx";
import { Forgotten } from "./forgetting.tsx";
import { Item } from "./item.tsx";

const TABS = {
  all: { label: "Remembered", View: Browse },
  forgotten: { label: "Forgotten", needs: "memory_forgotten", View: Forgotten },
} as const;

export function MemoryView(): VNode {
  const { id } = useParams().params;
  const { View } = TABS[useTab(TABS)];
  if (id) return <Item id={id} />;
  return (
    <Page title="Memory" actions={<Tabs tabs={TABS} />}>
      <View />
    </Page>
  );
}
