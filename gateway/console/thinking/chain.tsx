import type { ChainPage } from "@shoal/contracts/models/thinking";
import type { VNode } from "preact";
import { href, placeIn, useParams } from "../data/params.ts";
import { useRead } from "../data/use-load.ts";
import { Pager } from "../ui/navigation.tsx";
import { Badge, Page } from "../ui/parts.tsx";
import { Loaded } from "../ui/states.tsx";
import { Markdown } from "../ui/text.tsx";
import { type Edge, layOut } from "./layout.ts";
import { AboutSession } from "./sessions.tsx";

type Thought = ChainPage["thoughts"][number];

const PAGE_THOUGHTS = 200;
const BRANCH_COLOURS = 4;

export function Chain({ id }: { id: string }): VNode {
  const { params, hrefWith } = useParams();
  const after = placeIn(params.after) ?? 0;
  const load = useRead("models", "think_get", { sessionId: id, after, limit: PAGE_THOUGHTS });
  const session = load.data?.session;
  return (
    <Page
      title={session?.title ?? "Chain"}
      subtitle={session && <AboutSession session={session} />}
      back={{ href: "/thinking", label: "Chains" }}
    >
      <Loaded load={load}>
        {({ thoughts, nextAfter }) => (
          <>
            <Graph thoughts={thoughts} />
            <Pager
              links={{
                Earlier: after > 0 && hrefWith({ after: Math.max(0, after - PAGE_THOUGHTS) }),
                Later: nextAfter !== undefined && hrefWith({ after: nextAfter }),
              }}
            />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function colourOf(lane: number): string {
  return lane === 0 ? "var(--accent)" : `var(--branch-${(lane - 1) % BRANCH_COLOURS})`;
}

/** A grid with a row for each thought. Edges are boxes that span rows, so nothing has to be measured. */
function Graph({ thoughts }: { thoughts: Thought[] }): VNode {
  const { points, edges, lanes } = layOut(thoughts);
  return (
    <div class="panel graph" style={{ "--lanes": lanes }}>
      {edges.map((edge) => (
        <Line key={`${edge.kind} ${edge.to.row}`} edge={edge} />
      ))}
      {points.map(({ row, lane }) => (
        <i key={row} class="dot" style={{ gridRow: row + 1, "--lane": lane, color: colourOf(lane) }} />
      ))}
      {thoughts.map((thought, row) => (
        <Step key={thought.id} thought={thought} row={row} />
      ))}
    </div>
  );
}

function Line({ edge: { kind, from, to } }: { edge: Edge }): VNode {
  const span = { gridRow: `${from.row + 1} / ${to.row + 1}`, "--lane": from.lane, "--to": to.lane };
  if (kind === "revises") return <i class="edge revises" style={span} />;
  return (
    <i class={to.lane > from.lane ? "edge fork" : "edge"} style={{ ...span, color: colourOf(to.lane) }} />
  );
}

function Step({ thought, row }: { thought: Thought; row: number }): VNode {
  const { id, branchId, prev, revises, revisedBy, model } = thought;
  const forks = branchId !== undefined && prev !== undefined && !prev.startsWith(`${branchId}:`);
  return (
    <article class={revisedBy ? "thought revised" : "thought"} style={{ gridRow: row + 1 }}>
      <header class="meta">
        <h2>{id}</h2>
        {forks && <Badge>branches from {prev}</Badge>}
        {revises && <Badge tone="warn">revises {revises}</Badge>}
        {revisedBy && <Badge>revised by {revisedBy.join(", ")}</Badge>}
        {model && <a href={href("/thinking", { model })}>{model}</a>}
      </header>
      <Markdown text={thought.thought} />
    </article>
  );
}
