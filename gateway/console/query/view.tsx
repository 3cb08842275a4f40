import type { Reply } from "@shoal/contracts/queries/operations";
import { localNow } from "@shoal/contracts/time";
import type { VNode } from "preact";
import { call } from "../data/api.ts";
import { announce } from "../data/feed.ts";
import { placeIn, useParams } from "../data/params.ts";
import { useLoad, useRead } from "../data/use-load.ts";
import { choices, FIRST_PAGE, ParamInput, ParamSelect } from "../ui/fields.tsx";
import { counted } from "../ui/format.ts";
import { Page, Panel } from "../ui/parts.tsx";
import { Empty, List, Loaded } from "../ui/states.tsx";
import { Chart } from "./chart.tsx";
import { quoted } from "./completion.ts";
import { Editor } from "./editor.tsx";
import { RecordView } from "./record.tsx";
import { Results } from "./results.tsx";
import { EVERYTHING, PAGE_ROWS, type Source, useSource } from "./source.ts";

const MAX_TAGS = 200;

export function QueryView(): VNode {
  const { id } = useParams().params;
  return id ? <RecordView id={id} /> : <Workbench />;
}

function Workbench(): VNode {
  const { params, go } = useParams();
  const { q = "" } = params;
  const source = useSource();
  const schema = useRead("queries", "query_schema", { workspace: source.workspace, limit: MAX_TAGS });
  const offset = placeIn(params.offset);
  const rows = useLoad((signal) => readPage(source, offset, signal), [source, offset], ["queries"]);
  const workspaces = new Set([...(schema.data?.workspaces.map(({ name }) => name) ?? []), "shoal"]);

  function run(text: string): void {
    if (text === q) announce(["queries"]);
    else go({ ...FIRST_PAGE, q: text, sort: undefined, desc: undefined, by: undefined, measure: undefined });
  }

  return (
    <Page title="Query">
      <div class="filters">
        <Editor text={q} problem={rows.problem} schema={schema.data} onRun={run} />
        <ParamSelect label="Workspace" name="workspace" options={choices("All of yours", [...workspaces])} />
        <ParamInput label="As of" name="asOf" placeholder="Now, or 7d, a date" />
      </div>
      {q ? (
        <Loaded load={rows}>
          {(page) =>
            page && (
              <>
                <Results page={page} />
                {page.total > 0 && <Chart tag={page.query.find} schema={schema.data} />}
              </>
            )
          }
        </Loaded>
      ) : (
        <Panel title="Tags">
          <Loaded load={schema}>{({ tags }) => <TagList tags={tags} />}</Loaded>
        </Panel>
      )}
    </Page>
  );
}

async function readPage(
  source: Source,
  offset: number | undefined,
  signal: AbortSignal,
): Promise<Reply<"query"> | null> {
  const { text, order, ...scope } = source;
  if (!text) return null;
  // A later clause overrules an earlier one.
  const paged = `${text}${order}${offset === undefined ? "" : ` offset ${offset}`}`;
  return call(
    "query",
    { ...scope, now: localNow(), text: paged, select: EVERYTHING, limit: PAGE_ROWS },
    { signal },
  );
}

function TagList({ tags }: Pick<Reply<"query_schema">, "tags">): VNode {
  const { hrefWith } = useParams();
  const none = (
    <Empty title="No records yet">
      Import notes or a table with <code>shoal import people.csv --type person</code>, or let a client save
      some.
    </Empty>
  );
  return (
    <List items={tags} empty={none}>
      {({ name, count, fields }) => (
        <li key={name}>
          <a
            class="item"
            href={hrefWith({ q: `find ${name === "*" ? "* where tags is empty" : quoted(name)}` })}
          >
            <strong>{name === "*" ? "Without a tag" : name}</strong>
            <span class="quiet small">{counted(count, "record")}</span>
            <span class="excerpt one-line">{fields.map((field) => field.name).join(", ")}</span>
          </a>
        </li>
      )}
    </List>
  );
}
