import { UriTemplate } from "@modelcontextprotocol/sdk/shared/uriTemplate.js";
import { type Client, clip, failure, ShoalError } from "@shoal/contracts";
import { isObject } from "@shoal/contracts/json";
import type { Resource } from "@shoal/surfaces";
import { jsonDigest } from "../digest.ts";
import type { Fields } from "../protocol/json-rpc.ts";
import type { MountedUri } from "../upstream/directory.ts";
import type { ClientView } from "./client-view.ts";
import type { OwnResource } from "./own.ts";
import type { RequestContext } from "./request-context.ts";

export const MAX_SUBSCRIPTIONS = 100;

export function ownResources({ surfaces }: ClientView): Resource[] {
  return surfaces.flatMap(({ resources = [] }) => resources);
}

export function listResources(view: ClientView): Fields[] {
  const own = ownResources(view)
    .filter(({ uri }) => !UriTemplate.isTemplate(uri))
    .map(({ uri, name, description, mimeType }) => ({ uri, name, description, mimeType }));
  return [...own, ...view.mounted("resources").map(({ listed }) => listed)];
}

export function listTemplates(view: ClientView): Fields[] {
  const own = ownResources(view)
    .filter(({ uri }) => UriTemplate.isTemplate(uri))
    .map(({ uri, name, description, mimeType }) => ({ uriTemplate: uri, name, description, mimeType }));
  return [...own, ...view.mounted("resourceTemplates").map(({ listed }) => listed)];
}

export async function readResource(context: RequestContext, uri: string): Promise<Fields> {
  const found = find(context, uri);
  if ("resource" in found) {
    const { mimeType, read } = found.resource;
    return { contents: [{ uri, mimeType, text: await read(found.variables, context.call) }] };
  }
  const result = await context.relay(found.server, { uri: found.uri });
  for (const part of Array.isArray(result.contents) ? result.contents.filter(isObject) : []) {
    const source = { server: found.server, uri: String(part.uri) };
    part.uri = source.uri === found.uri ? uri : context.view.directory.publicUri(source);
  }
  return result;
}

export async function subscribe(context: RequestContext, uri: string): Promise<Fields> {
  const held = context.preferred?.subscriptions;
  if (held && held.size >= MAX_SUBSCRIPTIONS && !held.has(uri)) {
    const message = `A session holds at most ${MAX_SUBSCRIPTIONS} subscriptions. Unsubscribe from one first.`;
    throw failure("invalid", "too_many_subscriptions", message);
  }
  const found = find(context, uri);
  if ("resource" in found)
    return context.prefer({ subscribe: uri, digest: await digestOfResource(found, context.call) });
  await context.relay(found.server, { uri: found.uri });
  return context.prefer({ subscribe: uri });
}

export async function unsubscribe(context: RequestContext, uri: string): Promise<Fields> {
  const found = context.view.findResource(uri);
  await context.prefer({ unsubscribe: uri });
  return found && "server" in found ? context.relay(found.server, { uri: found.uri }) : {};
}

/** A missing resource has a digest too, so that a subscriber is told of a deletion. */
export async function digestOfResource({ resource, variables }: OwnResource, call: Client): Promise<string> {
  try {
    return jsonDigest(await resource.read(variables, call));
  } catch (error) {
    if (error instanceof ShoalError && error.problem.kind === "not_found") return "missing";
    throw error;
  }
}

function find({ view }: RequestContext, uri: string): OwnResource | MountedUri {
  const found = view.findResource(uri);
  if (!found) throw failure("not_found", "not_found", `Resource not found: ${clip(uri, 200)}`);
  return found;
}
