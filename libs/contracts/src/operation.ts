import type { z } from "zod";

export const SERVICES = ["models", "queries", "memory", "swarm", "access"] as const;
export type ServiceName = (typeof SERVICES)[number];

export interface Declaration {
  description: string;
  kind: "read" | "write";
  input: z.ZodType;
  output: z.ZodType;
  /** Default `<service>:<kind>`. `any` admits every token; `internal` is not served on `/api`. */
  scope?: "any" | "tokens" | "admin" | "owner" | "internal";
  /** For one that may wait or run long. It is then free of the limit on a space's concurrent reads, and bulk work does not make way for it. */
  timeoutMs?: number;
  /** In place of the usual limit on a request. */
  maxBytes?: number;
}

export interface Operation extends Omit<Declaration, "scope"> {
  name: string;
  service: ServiceName;
  scope: string;
}

export type Operations<Declared extends Record<string, Declaration>> = {
  [Name in keyof Declared]: Omit<Operation, "input" | "output"> & Pick<Declared[Name], "input" | "output">;
};

export function defineOperations<Declared extends Record<string, Declaration>>(
  service: ServiceName,
  declared: Declared,
): Operations<Declared> {
  const entries = Object.entries(declared).map(([name, declaration]) => [
    name,
    { scope: `${service}:${declaration.kind}`, ...declaration, name, service },
  ]);
  return Object.fromEntries(entries);
}

export function subjectOf({ service, name }: Operation): string {
  return `shoal.${service}.${name}`;
}
