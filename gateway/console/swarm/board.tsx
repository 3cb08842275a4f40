import type { TaskView } from "@shoal/contracts/swarm/task-operations";
import type { VNode } from "preact";
import { placeIn, useParams } from "../data/params.ts";
import { useRead } from "../data/use-load.ts";
import { itemsOf } from "../ui/actions.tsx";
import { ParamInput, ParamSelect } from "../ui/fields.tsx";
import { OffsetPager } from "../ui/navigation.tsx";
import { Panel } from "../ui/parts.tsx";
import { Empty, List, Loaded } from "../ui/states.tsx";
import { Reservations } from "./reservations.tsx";
import { TaskCard } from "./task-card.tsx";
import { PostButton } from "./task-form.tsx";

const PAGE_TASKS = 25;
const OUTCOMES: [string, string][] = [
  ["", "done"],
  ["cancelled", "cancelled"],
  ["refused", "refused"],
];

export function Board(): VNode {
  const { outcome = "done", repo } = useParams().params;
  return (
    <>
      <search class="filters even">
        <ParamInput label="Repository" name="repo" placeholder="Any" />
        <ParamInput label="Labels" name="labels" placeholder="Any" />
        <ParamInput label="Assignee" name="assignee" placeholder="Anyone" />
      </search>
      <div class="board">
        <Column title="Open" status="open" actions={<PostButton />} />
        <Column title="Claimed" status="claimed" />
        <Column
          title="Finished"
          status={outcome as TaskView["status"]}
          actions={<ParamSelect label="As" name="outcome" options={OUTCOMES} />}
        />
      </div>
      <Reservations repo={repo?.trim() || undefined} />
    </>
  );
}

interface ColumnProps {
  title: string;
  status: TaskView["status"];
  actions?: VNode;
}

/** One column at a time is past its first page. The URL names it beside the offset. */
function Column({ title, status, actions }: ColumnProps): VNode {
  const { repo, labels, assignee, column, offset: given } = useParams().params;
  const offset = (column === status && placeIn(given)) || 0;
  const load = useRead("swarm", "swarm_list_tasks", {
    status,
    repo: repo?.trim() || undefined,
    labels: itemsOf(labels),
    assignee: assignee?.trim() || undefined,
    offset,
    limit: PAGE_TASKS,
  });
  return (
    <Panel title={title} actions={actions}>
      <Loaded load={load}>
        {({ tasks, more }) => (
          <>
            <List items={tasks} empty={<Empty title={`No task is ${status}`} />}>
              {(task) => (
                <li key={task.id}>
                  <TaskCard task={task} />
                </li>
              )}
            </List>
            <OffsetPager
              offset={offset}
              size={PAGE_TASKS}
              next={more && offset + tasks.length}
              also={{ column: status }}
            />
          </>
        )}
      </Loaded>
    </Panel>
  );
}
