import { type OperationName, type OperationNamed, operationNamed } from "@shoal/contracts";
import { z } from "zod";

/** The part of JSON Schema that every client understands: no references, unions or lists of types. */
export interface PlainSchema {
  type?: string;
  description?: string;
  enum?: readonly unknown[];
  items?: PlainSchema;
  properties?: Record<string, PlainSchema>;
  required?: string[];
  additionalProperties?: Record<string, never>;
  /** The gateway parses a string where another type is wanted, unless this is false. It is not advertised. */
  coerce?: false;
}

type KeysOfAny<Input> = Input extends object ? keyof Input & string : never;
export type ArgumentName<Name extends OperationName> = KeysOfAny<z.output<OperationNamed<Name>["input"]>>;

/** Where a tool's arguments differ from its operations'. Every other argument is advertised as declared. */
export interface Presentation<Name extends OperationName> {
  /** Accepted, but not worth a model's tokens. */
  hide?: readonly ArgumentName<Name>[];
  /** Other words for a model, or none. */
  describe?: { [Argument in ArgumentName<Name>]?: string };
  /** A simpler schema than the operation's. */
  simplify?: { [Argument in ArgumentName<Name>]?: PlainSchema };
}

export const ANY_OBJECT: PlainSchema = { type: "object", properties: {}, additionalProperties: {} };

export function inputOf(name: OperationName): PlainSchema {
  return plain(z.toJSONSchema(operationNamed(name).input, { io: "input", unrepresentable: "any" }));
}

/** What `tools/list` shows for a tool whose operations have these inputs. An argument is required if each requires it. */
export function argumentsOf<Name extends OperationName>(
  inputs: readonly PlainSchema[],
  { hide = [], describe = {}, simplify = {} }: Presentation<Name>,
): PlainSchema {
  const properties: Record<string, PlainSchema> = {};
  for (const [key, declared] of inputs.flatMap((input) => Object.entries(input.properties ?? {}))) {
    const name = key as ArgumentName<Name>;
    if (hide.includes(name) || name in properties) continue;
    const description = (describe[name] ?? declared.description) || undefined;
    properties[name] = { ...(simplify[name] ?? declared), description };
  }
  return objectOf(
    properties,
    Object.keys(properties).filter((name) => inputs.every(({ required }) => required?.includes(name))),
  );
}

export function objectOf(properties: Record<string, PlainSchema>, required: string[] = []): PlainSchema {
  return { type: "object", properties, ...(required.length > 0 && { required }) };
}

/** Drops bounds and defaults, which cost tokens, and shows a union as its first choice. The operation still checks all. */
function plain(schema: z.core.JSONSchema._JSONSchema): PlainSchema {
  if (typeof schema === "boolean") return {};
  const { anyOf, description, items, properties, required } = schema;
  const [choice] = anyOf ?? [];
  if (choice) return { ...plain(choice), description };
  const [type] = [schema.type].flat();
  if (type !== "object") {
    const [item] = [items ?? []].flat();
    return { type, enum: schema.enum, items: item === undefined ? undefined : plain(item), description };
  }
  if (!properties) return { ...ANY_OBJECT, description };
  const fields = Object.entries(properties).map(([name, field]) => [name, plain(field)]);
  return { ...objectOf(Object.fromEntries(fields), required), description };
}
