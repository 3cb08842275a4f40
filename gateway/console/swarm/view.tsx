import type { VNode } from "preact";
import { useParams } from "../data/params.ts";
import { useRead } from "../data/use-load.ts";
import { Tabs, useTab } from "../ui/navigation.tsx";
import { Page } from "../ui/parts.tsx";
import { Loaded } from "../ui/states.tsx";
import { Board } from "./board.tsx";
import { Budget, Members } from "./members.tsx";
import { TaskPage } from "./task-page.tsx";
import { Transcript } from "./transcript.tsx";

const TABS = { members: { label: "Members", View: Activity }, tasks: { label: "Task board", View: Board } };

export function SwarmView(): VNode {
  const { task } = useParams().params;
  const { View } = TABS[useTab(TABS)];
  if (task) return <TaskPage id={task} />;
  return (
    <Page title="Swarm" actions={<Tabs tabs={TABS} />}>
      <View />
    </Page>
  );
}

function Activity(): VNode {
  return (
    <Loaded load={useRead("swarm", "swarm_status", {})}>
      {(status) => (
        <div class="with-aside">
          <div class="stack">
            <Members status={status} />
            <Budget status={status} />
          </div>
          <Transcript members={status.members} />
        </div>
      )}
    </Loaded>
  );
}
