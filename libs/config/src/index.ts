export { servesSpace } from "./fields.ts";
export * from "./load.ts";
export * from "./paths.ts";
export * from "./schema.ts";
export * from "./server-entry.ts";
export * from "./variables.ts";
