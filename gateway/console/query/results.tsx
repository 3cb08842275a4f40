import type { Reply } from "@shoal/contracts/queries/operations";
import type { Row } from "@shoal/contracts/queries/replies";
import { clip } from "@shoal/contracts/text";
import { localNow } from "@shoal/contracts/time";
import { csvOf, tableOf } from "@shoal/surfaces/queries/table";
import type { VNode } from "preact";
import { call } from "../data/api.ts";
import { useParams } from "../data/params.ts";
import { ActionButton } from "../ui/actions.tsx";
import { FIRST_PAGE } from "../ui/fields.tsx";
import { counted, figure } from "../ui/format.ts";
import { OffsetPager } from "../ui/navigation.tsx";
import { Panel, Table, Time } from "../ui/parts.tsx";
import { Empty } from "../ui/states.tsx";
import { EVERYTHING, type Source, useSource } from "./source.ts";

const CELL_CHARS = 200;
const DOWNLOAD_PAGE_ROWS = 1000;
/** The table shows these only if they are selected. */
const BOOKKEEPING = ["id", "parentId", "nodeType", "updated", "doneAt", "version", "workspace"];

export function Results({ page }: { page: Reply<"query"> }): VNode {
  const source = useSource();
  const { offset, limit } = page.query;
  const csv = <ActionButton label="Download CSV" operation="query" act={() => download(source, page)} />;
  return (
    <Panel title={counted(page.total, "record")} actions={page.total > 0 && csv}>
      <Warnings warnings={page.warnings} />
      {page.count === 0 ? <Empty title="No records match" /> : <Rows page={page} />}
      <OffsetPager offset={offset} size={limit} next={page.hasMore && offset + page.count}>
        {page.count > 0 && page.count < page.total && `${figure(offset + 1)}–${figure(offset + page.count)}`}
      </OffsetPager>
    </Panel>
  );
}

export function Warnings({ warnings = [] }: { warnings?: (string | undefined)[] }): VNode {
  return (
    <>
      {warnings.filter(Boolean).map((warning) => (
        <p key={warning} class="notice warn">
          {warning}
        </p>
      ))}
    </>
  );
}

function Rows({ page: { results, query } }: { page: Reply<"query"> }): VNode {
  const { hrefWith } = useParams();
  const { headings, rows } = tableOf(results);
  const keys = new Set(results.flatMap(Object.keys));
  const columns = headings
    .map((name, place) => ({ name, place, isKey: keys.has(name) }))
    .filter(
      ({ name, isKey }) => query.select?.some((key) => key !== "*") || !isKey || !BOOKKEEPING.includes(name),
    )
    .sort((a, b) => Number(a.name === "created") - Number(b.name === "created"));
  const { field = "created", desc = true } = query.orderBy ?? {};
  const sorted = columns.findIndex(({ name }) => name.toLowerCase() === field.toLowerCase());
  const sorters = columns.map(({ name }, column) => (
    <a
      key={name}
      href={hrefWith({ ...FIRST_PAGE, sort: name, desc: column === sorted && !desc ? 1 : undefined })}
    >
      {name}
    </a>
  ));

  function cell(
    { id, workspace }: Row,
    text: string,
    { name, isKey }: (typeof columns)[number],
  ): VNode | string {
    if (isKey && id && (name === "name" || name === "id"))
      return <a href={hrefWith({ id, in: workspace })}>{clip(text, CELL_CHARS) || "(no name)"}</a>;
    if (isKey && name === "created" && text) return <Time at={text} />;
    return text.length > CELL_CHARS ? `${clip(text, CELL_CHARS)}…` : text;
  }

  return (
    <Table label="Results" headings={sorters} sorted={{ column: sorted, descending: desc }}>
      {results.map((row, place) => (
        <tr key={place}>
          {columns.map((column) => (
            <td key={column.name}>{cell(row, rows[place]?.[column.place] ?? "", column)}</td>
          ))}
        </tr>
      ))}
    </Table>
  );
}

/** Every match, as of the moment that the table shows. */
async function download({ text, order, workspace, asOf }: Source, shown: Reply<"query">): Promise<void> {
  const moment = { workspace, asOf: shown.position ?? asOf, now: localNow() };
  const results: Row[] = [];
  for (let hasMore = true; hasMore; ) {
    const paging = `limit ${DOWNLOAD_PAGE_ROWS} offset ${results.length}`;
    const page = await call("query", { ...moment, select: EVERYTHING, text: `${text}${order} ${paging}` });
    results.push(...page.results);
    moment.asOf = page.position ?? moment.asOf;
    hasMore = page.hasMore;
  }
  // Without the byte order mark, Excel reads UTF-8 as a local code page.
  const url = URL.createObjectURL(new Blob(["\uFEFF", csvOf(tableOf(results))], { type: "text/csv" }));
  const name = shown.query.find === "*" ? "records" : shown.query.find;
  Object.assign(document.createElement("a"), { href: url, download: `${name}.csv` }).click();
  URL.revokeObjectURL(url);
}
