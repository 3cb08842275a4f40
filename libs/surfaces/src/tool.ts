import {
  type Client,
  clip,
  failure,
  type OperationName,
  type OutputOf,
  operationNamed,
  unchecked,
} from "@shoal/contracts";
import type { z } from "zod";
import { argumentsOf, inputOf, objectOf, type PlainSchema, type Presentation } from "./arguments.ts";
import { textResult } from "./reply.ts";
import type { Tool, ToolResult } from "./surface.ts";

export type Args = Record<string, unknown>;

type Listing = Pick<Tool, "description" | "aliases" | "daily" | "forTeams" | "fail"> &
  Partial<Pick<Tool, "annotations">>;

export interface ToolDeclaration<Name extends OperationName> extends Listing, Presentation<Name> {
  /** Default: the operation's. */
  name?: string;
  /** The tool's name for an argument, by the operation's name for it. */
  rename?: Record<string, string>;
  /** Makes the operation's input of the arguments. `takes` is all that the operation takes. */
  prepare?(args: Args, takes: PlainSchema): Args;
  /** Default: the output as JSON. */
  render?(output: OutputOf<Name>, args: Args): string | ToolResult;
}

/** A tool that runs one operation, which gives it its name, scope, arguments and annotations. */
export function tool<Name extends OperationName>(operation: Name, declared: ToolDeclaration<Name>): Tool {
  const { name = operation, rename = {}, prepare = (args) => args } = declared;
  const { render = (output) => JSON.stringify(output) } = declared;
  const input = inputOf(operation);
  const { properties = {}, required = [] } = argumentsOf([input], declared);
  const operationNames = Object.fromEntries(Object.entries(rename).map(([from, to]) => [to, from]));
  return {
    ...listingOf(name, [operation], declared),
    inputSchema: objectOf(
      withKeys(properties, rename),
      required.map((key) => rename[key] ?? key),
    ),
    run: async (args, call) =>
      resultOf(
        render(await call(operation, unchecked(prepare(withKeys(args, operationNames), input))), args),
      ),
  };
}

/** One of the things that a tool with an `operation` argument does. */
export interface ToolAction<Name extends OperationName = OperationName> {
  operation: Name;
  run(args: Args, call: Client): Promise<string | ToolResult>;
}

/** The action that runs an operation on the arguments as they are. */
export function action<Name extends OperationName>(
  operation: Name,
  render: (output: OutputOf<Name>, args: Args) => string = (output) => JSON.stringify(output),
): ToolAction<Name> {
  return { operation, run: async (args, call) => render(await call(operation, unchecked(args)), args) };
}

export interface ActionsDeclaration<Name extends OperationName> extends Listing, Presentation<Name> {
  name: string;
  actions: Record<string, ToolAction<Name>>;
  /** Advertises `args`, an object in which the other arguments may also be given. */
  nested?: PlainSchema;
  prepare?(args: Args): Args;
}

/** A tool whose `operation` argument picks one of several actions. It is visible to a token that may run the first. */
export function toolOfActions<Name extends OperationName>(declared: ActionsDeclaration<Name>): Tool {
  const { name, nested, prepare = (args) => args } = declared;
  const actions = new Map(
    Object.entries(declared.actions).map(([key, each]) => [key, { ...each, input: inputOf(each.operation) }]),
  );
  const availableOperations = [...actions.keys()];
  const operations = [...actions.values()].map(({ operation }) => operation);
  const { properties = {} } = argumentsOf(
    [...actions.values()].map(({ input }) => input),
    declared,
  );

  return {
    ...listingOf(name, operations, declared),
    inputSchema: objectOf(
      {
        operation: { type: "string", enum: availableOperations },
        ...properties,
        ...(nested && { args: nested }),
      },
      ["operation"],
    ),
    async run({ operation, args, ...flat }, call) {
      const chosen = actions.get(operation as string);
      if (!chosen) {
        const shown = typeof operation === "string" ? operation : JSON.stringify(operation);
        const message = operation ? `Unknown operation: ${clip(shown, 100)}` : "Operation is required";
        throw failure("invalid", "unknown_operation", message, { availableOperations });
      }
      const inner = args || {};
      if (typeof inner !== "object" || Array.isArray(inner))
        throw failure("invalid", "invalid_input", "args must be an object.");
      // Some models fill in the arguments of every action, with blanks for those that they do not mean.
      const given = Object.entries({ ...flat, ...inner }).filter(([key, value]) =>
        key in properties && !chosen.input.properties?.[key] ? !isBlank(value) : value !== "",
      );
      return resultOf(await chosen.run(prepare(Object.fromEntries(given)), call));
    },
  };
}

/** Reads an argument that the tool itself uses; operations check all the others. */
export function argument<Value>(args: Args, name: string, schema: z.ZodType<Value>): Value {
  const parsed = schema.safeParse(args[name] ?? undefined);
  if (parsed.success) return parsed.data;
  throw failure("invalid", "invalid_input", `${name}: ${parsed.error.issues[0]?.message}`);
}

function listingOf(
  name: string,
  names: readonly OperationName[],
  { description, aliases, daily, forTeams, annotations, fail }: Listing,
): Omit<Tool, "inputSchema" | "run"> {
  const operations = names.map(operationNamed);
  const onlyReads = operations.every(({ kind }) => kind === "read");
  return {
    name,
    aliases,
    description,
    daily,
    forTeams,
    scope: operations[0]?.scope ?? "any",
    annotations: {
      ...(onlyReads ? { readOnlyHint: true } : { destructiveHint: false }),
      openWorldHint: false,
      ...annotations,
    },
    fail,
  };
}

function isBlank(value: unknown): boolean {
  return !value || (Array.isArray(value) && value.length === 0);
}

function resultOf(reply: string | ToolResult): ToolResult {
  return typeof reply === "string" ? textResult(reply) : reply;
}

function withKeys<Value>(
  object: Record<string, Value>,
  names: Record<string, string>,
): Record<string, Value> {
  return Object.fromEntries(
    Object.entries(object).map(([key, value]) => [Object.hasOwn(names, key) ? names[key] : key, value]),
  );
}
