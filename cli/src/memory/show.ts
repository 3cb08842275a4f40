import { failure, ShoalError } from "@shoal/contracts/problem";
import { retrieveRange } from "@shoal/surfaces/memory/retrieve";
import { connect } from "../client/connect.ts";
import { isForeignId } from "../client/refusals.ts";
import { printRecord, type RecordOptions } from "../query/records.ts";
import { print } from "../terminal/output.ts";
import { dayOf, describeHeader } from "./header.ts";
import { inOrder, stepBody, stepLabel } from "./transcript.ts";

/** A shorter id may be a record's whole id, so a record wins over a conversation whose id starts with it. */
const SURE_ID_CHARS = 8;

export async function show(
  id: string,
  options: RecordOptions & { context?: number; steps: boolean },
): Promise<void> {
  const call = await connect(options);
  if (options.workspace !== undefined) return printRecord(call, id, options);
  if (options.context !== undefined && !id.includes("#"))
    throw failure("invalid", "invalid_input", "--context needs a place to read around, as in ID#12.");
  const request = { id, any_project: true, count: options.context, steps: options.steps };
  const found = await retrieveRange(call, request).catch((error: ShoalError) => {
    if (!isForeignId(error)) throw error;
    return error;
  });
  if (found instanceof ShoalError) {
    // Memory's refusal says more, if it has found the conversation or several.
    const isTelling = id.includes("#") || found.problem.details?.ids !== undefined;
    return printRecord(call, id, options).catch((error) => Promise.reject(isTelling ? found : error));
  }
  if (
    id.length < SURE_ID_CHARS &&
    (await printRecord(call, id, options).then(
      () => true,
      () => false,
    ))
  )
    return;

  const { memory, from } = found;
  print(memory, options, () => {
    const entries = inOrder(memory, from).map((entry) => {
      if ("step" in entry) {
        const { step } = entry;
        return `${heading(`#s${step.index}`, stepLabel(step), minuteOf(step.timestamp))}\n${stepBody(step)}`;
      }
      const { role, name, kind, timestamp, text } = entry.message;
      return `${heading(`#${entry.place}`, name ?? role, kind && `(${kind})`, minuteOf(timestamp))}\n${text}`;
    });
    const earlier = (memory.history ?? []).map(
      ({ timestamp, text, author }) =>
        `Superseded, of ${dayOf(timestamp)}${author ? `, by ${author}` : ""}\n${text}`,
    );
    return [describeHeader(memory), ...entries, ...earlier.reverse()].join("\n\n");
  });
}

function heading(...fields: (string | undefined)[]): string {
  return fields.filter(Boolean).join(" ");
}

/** In the zone that it was given in. */
function minuteOf(timestamp?: string): string | undefined {
  return timestamp?.replace(/T(\d\d:\d\d)[\d:.]*/, " $1");
}
