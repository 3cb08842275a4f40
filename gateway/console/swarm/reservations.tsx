import type { VNode } from "preact";
import { useRead } from "../data/use-load.ts";
import { caption } from "../ui/format.ts";
import { Panel, Time } from "../ui/parts.tsx";

/** Nothing while no file is reserved. `holder` is a member's id. */
export function Reservations({ repo, holder }: { repo?: string; holder?: string }): VNode | null {
  const all = useRead("swarm", "swarm_reservations", { repo }).data?.reservations ?? [];
  const shown = all.filter((each) => holder === undefined || each.holder.id === holder);
  if (shown.length === 0) return null;
  return (
    <Panel title="Reserved files">
      <ul class="list">
        {shown.map((each) => (
          <li key={`${each.repo} ${each.path} ${each.holder.id}`} class="item">
            <code>{each.path}</code>
            <span class="quiet small">
              ends <Time at={each.until} />
            </span>
            <span class="meta">{caption(each.holder.name, each.repo)}</span>
          </li>
        ))}
      </ul>
    </Panel>
  );
}
