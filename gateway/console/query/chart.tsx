import type { InputOf } from "@shoal/contracts/registry";
import { localNow } from "@shoal/contracts/time";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useParams } from "../data/params.ts";
import { useRead } from "../data/use-load.ts";
import { choices, ParamSelect } from "../ui/fields.tsx";
import { figure } from "../ui/format.ts";
import { Panel } from "../ui/parts.tsx";
import { Loaded } from "../ui/states.tsx";
import type { Schema } from "./completion.ts";
import { Warnings } from "./results.tsx";
import { useSource } from "./source.ts";

const MAX_BARS = 60;
const MAX_PERIODS = 1000;
const PERIODS = ["day", "week", "month", "year"];
const FUNCTIONS = { sum: "Sum", avg: "Average", min: "Least", max: "Greatest" };

type Measure = NonNullable<InputOf<"query_aggregate">["aggregate"]>[number];

export function Chart({ tag, schema }: { tag: string; schema?: Schema }): VNode {
  const { by, measure = "count" } = useParams().params;
  const tags =
    schema?.tags.filter(({ name }) => tag === "*" || name.toLowerCase() === tag.toLowerCase()) ?? [];
  const fields = [...new Map(tags.flatMap((each) => each.fields).map(({ name, type }) => [name, type]))];
  const groupings = [...fields, ["tags", "text"], ["created", "date"]].flatMap(
    ([name = "", type]): [string, string][] =>
      type === "date"
        ? PERIODS.map((period) => [`${name}:${period}`, `${name}, by ${period}`])
        : [[name, name]],
  );
  const measures = fields.flatMap(([name, type]) =>
    type === "number"
      ? Object.entries(FUNCTIONS).map(([fn, label]): [string, string] => [
          `${fn}:${name}`,
          `${label} of ${name}`,
        ])
      : [],
  );
  const [fn, field] = measure.split(/:(.*)/s);
  const controls = (
    <>
      <ParamSelect label="Group by" name="by" options={[...choices("Nothing"), ...groupings]} />
      <ParamSelect label="Measure" name="measure" options={[...choices("Count"), ...measures]} />
    </>
  );
  return (
    <Panel title="Chart" actions={controls}>
      {by && <Bars by={by} measure={{ fn, field } as Measure} />}
    </Panel>
  );
}

function Bars({ by, measure }: { by: string; measure: Measure }): VNode {
  const { text, workspace, asOf } = useSource();
  const isTimeline = PERIODS.some((period) => by.endsWith(`:${period}`));
  const limit = isTimeline ? MAX_PERIODS : MAX_BARS;
  const [now] = useState(localNow);
  const input = { text, workspace, asOf, now, groupBy: [by], aggregate: [measure], limit };
  return (
    <Loaded load={useRead("queries", "query_aggregate", input)}>
      {({ result, warnings = [] }) => {
        // JSON does not keep the order of keys that look like numbers.
        const bars = Object.entries(result.groups)
          .map(([label, value]) => ({ label, value: typeof value === "number" ? value : undefined }))
          .sort((a, b) => (isTimeline ? a.label.localeCompare(b.label) : (b.value ?? 0) - (a.value ?? 0)));
        const values = bars.map(({ value = 0 }) => value);
        const [least, most] = [Math.min(0, ...values), Math.max(0, ...values)];
        const share = (length: number): string => `${(100 * length) / (most - least || 1)}%`;
        return (
          <>
            <Warnings warnings={[...warnings, result.warning]} />
            <dl class="bars">
              {bars.map(({ label, value }) => (
                <div key={label}>
                  <dt>{label}</dt>
                  <dd>
                    <span class="track">
                      <i
                        style={{
                          marginLeft: share(Math.min(value ?? 0, 0) - least),
                          width: share(Math.abs(value ?? 0)),
                        }}
                      />
                    </span>
                    <span>{value === undefined ? "–" : figure(value)}</span>
                  </dd>
                </div>
              ))}
            </dl>
          </>
        );
      }}
    </Loaded>
  );
}
