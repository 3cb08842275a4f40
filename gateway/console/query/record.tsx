import type { Reply } from "@shoal/contracts/queries/operations";
import { wholeNode } from "@shoal/surfaces/queries/whole-node";
import type { VNode } from "preact";
import { useCallback } from "preact/hooks";
import { call } from "../data/api.ts";
import { useParams } from "../data/params.ts";
import { useLoad } from "../data/use-load.ts";
import { caption } from "../ui/format.ts";
import { Pager } from "../ui/navigation.tsx";
import { Facts, Page, Panel, Tags, Time } from "../ui/parts.tsx";
import { Empty, List, Loaded } from "../ui/states.tsx";
import { Markdown } from "../ui/text.tsx";
import { linkedRecord } from "./note-links.ts";
import { Warnings } from "./results.tsx";
import { EVERYTHING, useSource } from "./source.ts";

const MAX_LINKS = 100;
const MAX_BODY_LINKS = 1000;
/** How a reply says where a long history goes on. Here it becomes a link. */
const EARLIER_CHANGES = /pass asOf (\d+)/;

type Shown = NonNullable<Reply<"query_node">>;

interface Address {
  nodeId: string;
  workspace?: string;
}

export function RecordView({ id }: { id: string }): VNode {
  const { params, hrefWith } = useParams();
  const { workspace, asOf } = useSource();
  const address = { nodeId: id, workspace: params.in ?? workspace };
  // Shoal's own records mirror the other services, and have no history.
  const request = { ...address, asOf, depth: 0, history: address.workspace !== "shoal" };
  const load = useLoad((signal) => wholeNode(call, request, { signal }), request, ["queries"]);
  const now = <a href={hrefWith({ asOf: undefined })}>Show it as it is now</a>;

  return (
    <Page
      title={load.data?.name || "Record"}
      back={{ href: hrefWith({ id: undefined, in: undefined }), label: "Query" }}
      subtitle={
        <span class="meta">
          <Tags tags={load.data?.tags} />
        </span>
      }
    >
      {asOf !== undefined && (
        <p class="notice">
          {typeof asOf === "number" ? "This is an earlier version" : `As of ${asOf}`}. {now}
        </p>
      )}
      <Loaded load={load}>
        {(record) =>
          record ? (
            <div class="halves">
              <Content record={record} />
              <div class="stack">
                {!record.deleted && <Links address={address} />}
                <History record={record} />
              </div>
            </div>
          ) : (
            <Empty title="There is no such record" />
          )
        }
      </Loaded>
    </Page>
  );
}

function Content({ record }: { record: Shown }): VNode {
  const { id, fields = {}, description, created, updated, doneAt, deleted, warnings = [] } = record;
  const times = Object.entries({ Created: created, Updated: updated, Done: doneAt });
  return (
    <Panel title="Fields">
      <Warnings
        warnings={[
          deleted && "This record was deleted.",
          ...warnings.filter((each) => !EARLIER_CHANGES.test(each)),
        ]}
      />
      <Facts
        facts={[
          ...Object.entries(fields),
          ...times.map(([name, at]): [string, VNode | null] => [
            name,
            at ? <Time key={name} at={at} /> : null,
          ]),
          ["Id", <code key="id">{id}</code>],
        ]}
      />
      {description && (
        <div class="padded ruled">
          <Body record={record} />
        </div>
      )}
    </Panel>
  );
}

function Body({ record: { id = "", name = "", description = "", workspace } }: { record: Shown }): VNode {
  const { hrefWith } = useParams();
  const { asOf } = useSource();
  const request = { find: "*", where: { "file.backlinks": { eq: name } }, workspace, asOf };
  const { data: linked, pending } = useLoad(
    async (signal) =>
      /\[\[|\]\(/.test(description)
        ? (await call("query", { ...request, select: EVERYTHING, limit: MAX_BODY_LINKS }, { signal })).results
        : [],
    [request, description],
    ["queries"],
  );
  const resolve = useCallback(
    (target: string) => {
      const found = target ? linkedRecord(target, id, linked ?? []) : undefined;
      return found && hrefWith({ id: found.id, in: workspace });
    },
    [linked],
  );
  return (
    <div aria-busy={pending}>
      <Markdown text={description} resolve={resolve} />
    </div>
  );
}

/** One walk lists a record once, which would hide the second of two links between the same records. */
async function readLinks(
  address: Address,
  signal: AbortSignal,
): Promise<Pick<Reply<"query_related">, "related" | "truncated">> {
  const walks = await Promise.all(
    (["out", "in"] as const).map((direction) =>
      call("query_related", { ...address, direction, limit: MAX_LINKS }, { signal }),
    ),
  );
  return {
    related: walks.flatMap(({ related }) => related),
    truncated: walks.some(({ truncated }) => truncated),
  };
}

function Links({ address }: { address: Address }): VNode {
  const { params, hrefWith } = useParams();
  return (
    <Panel title={params.asOf ? "Links, as they are now" : "Links"}>
      <Loaded load={useLoad((signal) => readLinks(address, signal), address, ["queries"])}>
        {({ related, truncated }) => (
          <>
            <List items={related} empty={<Empty title="Nothing links to it, or from it" />}>
              {({ id, name, workspace = address.workspace, relationship: link }) => (
                <li key={`${link?.direction} ${workspace} ${id}`}>
                  <a class="item" href={hrefWith({ id, in: workspace })}>
                    <strong>{name}</strong>
                    <span class="quiet small">
                      {caption(link?.field ?? link?.type, link?.direction === "in" ? "incoming" : "outgoing")}
                    </span>
                  </a>
                </li>
              )}
            </List>
            <Warnings warnings={truncated ? [`Only the first ${MAX_LINKS} links each way are shown.`] : []} />
          </>
        )}
      </Loaded>
    </Panel>
  );
}

function History({ record: { history = [], warnings = [] } }: { record: Shown }): VNode {
  const earlier = warnings.join().match(EARLIER_CHANGES)?.[1];
  const { hrefWith } = useParams();
  return (
    <Panel title="History">
      <List items={history} empty={<Empty title="No history is kept for this record" />}>
        {({ position, importEnd = position, version, change, at, changes = {} }) => (
          <li key={position}>
            <a class="item" href={hrefWith({ asOf: importEnd })}>
              <strong>{caption(`Version ${version}`, change)}</strong>
              <Time at={at} />
              {Object.entries(changes).map(([name, { from, to }]) => (
                <span key={name} class="excerpt">
                  {name.replace(/^fields\./, "")}: {from !== null && <del>{from}</del>}{" "}
                  {to !== null && <ins>{to}</ins>}
                </span>
              ))}
            </a>
          </li>
        )}
      </List>
      <Pager links={{ "Earlier versions": earlier && hrefWith({ asOf: earlier }) }} />
    </Panel>
  );
}
