import type { GetPromptRequest } from "@modelcontextprotocol/sdk/types.js";
import { clip, failure } from "@shoal/contracts";
import type { Prompt } from "@shoal/surfaces";
import type { Fields } from "../protocol/json-rpc.ts";
import type { Mounted } from "../upstream/directory.ts";
import type { RequestContext } from "./request-context.ts";

export async function listPrompts(context: RequestContext): Promise<Fields[]> {
  const own = await ownPrompts(context);
  const taken = new Set(own.map(({ name }) => name));
  const mounted = context.view.mounted("prompts").map(({ listed }) => listed);
  return [
    ...own.map(({ name, description, arguments: args }) => ({ name, description, arguments: args })),
    ...mounted.filter(({ name }) => !taken.has(name)),
  ];
}

export async function findPrompt(context: RequestContext, name: string): Promise<Prompt | Mounted> {
  const found =
    (await ownPrompts(context)).find((prompt) => prompt.name === name) ??
    context.view.mounted("prompts").find(({ listed }) => listed.name === name);
  if (!found) throw failure("invalid", "unknown_prompt", `Unknown prompt: ${clip(name, 80)}`);
  return found;
}

export async function getPrompt(
  context: RequestContext,
  { name, arguments: args = {} }: GetPromptRequest["params"],
): Promise<Fields> {
  const prompt = await findPrompt(context, name);
  if ("server" in prompt) return context.relay(prompt.server, { name: prompt.original });
  const missing = prompt.arguments.find((argument) => argument.required && args[argument.name] === undefined);
  if (missing)
    throw failure("invalid", "invalid_input", `The prompt ${name} needs the argument ${missing.name}.`);
  const text = await prompt.render(args, context.call);
  return { description: prompt.description, messages: [{ role: "user", content: { type: "text", text } }] };
}

/** A service that is down, or out of the token's reach, takes only its own prompts off the list. */
async function ownPrompts({ view, call }: RequestContext): Promise<Prompt[]> {
  const lists = view.surfaces.map(({ prompts = [] }) =>
    typeof prompts === "function" ? prompts(call).catch(() => []) : prompts,
  );
  return (await Promise.all(lists)).flat();
}
