import type { VNode } from "preact";
import { placeIn, useParams } from "../data/params.ts";
import { useRead } from "../data/use-load.ts";
import { ParamInput } from "../ui/fields.tsx";
import { figure } from "../ui/format.ts";
import { OffsetPager } from "../ui/navigation.tsx";
import { Badge, Panel, Table, Time } from "../ui/parts.tsx";
import { Empty, Loaded } from "../ui/states.tsx";

const PAGE_ROWS = 50;

export function Audit(): VNode {
  const { params } = useParams();
  const offset = placeIn(params.offset) ?? 0;
  const load = useRead("access", "access_audit", {
    token: params.token?.trim() || undefined,
    offset,
    limit: PAGE_ROWS,
  });
  return (
    <Panel
      title="Calls, counted by the hour"
      actions={<ParamInput label="Token" name="token" placeholder="Any" />}
    >
      <Loaded load={load}>
        {({ entries, next_offset }) => (
          <>
            {entries.length === 0 ? (
              <Empty title="No calls" />
            ) : (
              <Table label="Audit trail" headings={["Last call", "Token", "Call", "Calls"]}>
                {entries.map(({ token, token_id, person, call, calls, failed, first_at, last_at }) => (
                  <tr key={`${token_id} ${call} ${first_at}`}>
                    <td>
                      <Time at={last_at} />
                    </td>
                    <td>
                      {token} {person && <Badge tone="accent">{person}</Badge>}
                    </td>
                    <td class="wraps">
                      <code>{call}</code> {failed > 0 && <Badge tone="bad">{figure(failed)} failed</Badge>}
                    </td>
                    <td>{figure(calls)}</td>
                  </tr>
                ))}
              </Table>
            )}
            <OffsetPager offset={offset} size={PAGE_ROWS} next={next_offset} />
          </>
        )}
      </Loaded>
    </Panel>
  );
}
