import type { ConsolePage } from "@shoal/contracts/console";
import type { VNode } from "preact";
import { useReadiness } from "../data/readiness.ts";
import { type Load, useRead } from "../data/use-load.ts";
import { MemoryRow } from "../memory/rows.tsx";
import { Entries } from "../swarm/entries.tsx";
import { SessionList } from "../thinking/sessions.tsx";
import { counted, figure } from "../ui/format.ts";
import { May } from "../ui/may.tsx";
import { Page, Panel } from "../ui/parts.tsx";
import { Empty, List, Loaded } from "../ui/states.tsx";
import { Welcome } from "./welcome.tsx";

const TASKS_COUNTED = 200;

export function StartView(): VNode {
  const stats = useRead("memory", "memory_stats", {});
  const schema = useRead("queries", "query_schema", { limit: 1 });
  const swarm = useRead("swarm", "swarm_status", {});
  const tasks = useRead("swarm", "swarm_list_tasks", { ready: true, limit: TASKS_COUNTED });
  const recent = useRead("memory", "memory_list", { any_project: true, limit: 5 });
  const thinking = useRead("models", "think_list", { limit: 3 });
  const transcript = useRead("swarm", "swarm_transcript", { limit: 4 });

  return (
    <Page title="Start" subtitle="What your AI clients remember, know, think and do." actions={<Health />}>
      {stats.data?.conversations === 0 && stats.data.notes === 0 && <Welcome />}
      <div class="tiles">
        <May call="memory_list">
          <Tile page="/memory" label="Conversations" load={stats}>
            {({ conversations, messages }) => [figure(conversations), counted(messages, "message")]}
          </Tile>
          <Tile page="/notes" label="Notes" load={stats}>
            {({ notes }) => [figure(notes), "to remember"]}
          </Tile>
        </May>
        <May call="query_schema">
          <Tile page="/query" label="Records" load={schema}>
            {({ workspaces }) => {
              const own = workspaces.filter(({ name }) => name !== "shoal");
              return [
                figure(own.reduce((sum, { count }) => sum + count, 0)),
                counted(own.length, "workspace"),
              ];
            }}
          </Tile>
        </May>
        <May call="swarm_status">
          <Tile page="/swarm" label="Members" load={swarm}>
            {({ members }) => [
              figure(members.length),
              `${members.filter(({ state }) => state === "running").length} running`,
            ]}
          </Tile>
          <Tile page="/swarm?tab=tasks" label="Tasks" load={tasks}>
            {({ tasks, more }) => [`${tasks.length}${more ? "+" : ""}`, "ready to claim"]}
          </Tile>
        </May>
      </div>
      <div class="halves">
        <May call="memory_list">
          <Panel title="Latest in memory" actions={<a href="/memory">All memory</a>}>
            <Loaded load={recent}>
              {({ results }) => (
                <List items={results} empty={<Empty title="Nothing is saved yet" />}>
                  {(row) => <MemoryRow key={row.id} row={row} />}
                </List>
              )}
            </Loaded>
          </Panel>
        </May>
        <div class="stack">
          <May call="think_list">
            <Panel title="Recent thinking" actions={<a href="/thinking">All chains</a>}>
              <Loaded load={thinking}>{({ sessions }) => <SessionList sessions={sessions} />}</Loaded>
            </Panel>
          </May>
          <May call="swarm_status">
            <Panel title="Latest in the swarm" actions={<a href="/swarm">Transcript</a>}>
              <Loaded load={transcript}>{({ entries }) => <Entries entries={entries} brief />}</Loaded>
            </Panel>
          </May>
        </div>
      </div>
    </Page>
  );
}

interface TileProps<Data> {
  page: ConsolePage | `${ConsolePage}?${string}`;
  label: string;
  load: Load<Data>;
  children(data: Data): [value: string, detail: string];
}

function Tile<Data>({ page, label, load: { data, problem }, children }: TileProps<Data>): VNode {
  const [value, detail] = data ? children(data) : ["–", problem ? "unavailable" : "loading"];
  return (
    <a class="tile" href={page}>
      <span>{label}</span>
      <strong>{value}</strong>
      <span class="quiet">{detail}</span>
    </a>
  );
}

function Health(): VNode {
  const { data, problem } = useReadiness();
  if (problem) return <span class="state down">Shoal does not answer</span>;
  return (
    <ul class="health" aria-label="Services">
      {Object.entries(data?.services ?? {}).map(([service, state]) => (
        <li key={service} class={`state ${state}`}>
          {state === "up" ? service : `${service} is down`}
        </li>
      ))}
    </ul>
  );
}
