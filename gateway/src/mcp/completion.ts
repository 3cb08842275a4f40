import type { CompleteRequest } from "@modelcontextprotocol/sdk/types.js";
import { clip, failure } from "@shoal/contracts";
import type { Resource } from "@shoal/surfaces";
import type { Fields } from "../protocol/json-rpc.ts";
import type { Mounted } from "../upstream/directory.ts";
import { findPrompt } from "./prompts.ts";
import type { RequestContext } from "./request-context.ts";
import { ownResources } from "./resources.ts";

/** The protocol's limit. */
const MAX_VALUES = 100;

export async function complete(
  context: RequestContext,
  { ref, argument, context: known }: CompleteRequest["params"],
): Promise<Fields> {
  const isPrompt = ref.type === "ref/prompt";
  const target = isPrompt ? await findPrompt(context, ref.name) : findTemplate(context, ref.uri);
  if ("server" in target) {
    if (!context.view.directory.listingOf(target.server)?.completes) return completion([]);
    return context.relay(target.server, { ref: { ...ref, [isPrompt ? "name" : "uri"]: target.original } });
  }
  const completer = new Map(Object.entries(target.complete ?? {})).get(argument.name);
  const values = (await completer?.(context.call, known?.arguments ?? {})) ?? [];
  const typed = argument.value.toLowerCase();
  return completion(values.filter((value) => value.toLowerCase().startsWith(typed)));
}

function findTemplate({ view }: RequestContext, template: string): Resource | Mounted {
  const found =
    ownResources(view).find(({ uri }) => uri === template) ??
    view.mounted("resourceTemplates").find(({ listed }) => listed.uriTemplate === template) ??
    view.mounted("resources").find(({ listed }) => listed.uri === template);
  if (!found)
    throw failure("invalid", "unknown_template", `Unknown resource template: ${clip(template, 200)}`);
  return found;
}

function completion(values: string[]): Fields {
  const total = values.length;
  return { completion: { values: values.slice(0, MAX_VALUES), total, hasMore: total > MAX_VALUES } };
}
