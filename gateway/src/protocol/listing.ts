import type { Fields } from "./json-rpc.ts";

const KINDS = ["tools", "prompts", "resources"] as const;

export type ListName = "tools" | "prompts" | "resources" | "resourceTemplates";
/** What a `list_changed` notification is about. */
export type ListKind = (typeof KINDS)[number];
export type ListItem = Fields & { name: string };

/** All that a server offers, under its own names, less what would make a client refuse a whole list. */
export interface Listing extends Record<ListName, ListItem[]> {
  withheld: { name: string; reason: string }[];
  /** What is amiss in the entry's lists of tools. */
  warnings: string[];
  instructions?: string;
  completes: boolean;
  hasResources: boolean;
  digests: Record<ListKind, string>;
}

export function changedKinds(
  before?: Pick<Listing, "digests">,
  after?: Pick<Listing, "digests">,
): ListKind[] {
  return KINDS.filter((kind) => before?.digests[kind] !== after?.digests[kind]);
}

export function isListChange(method: string | undefined): boolean {
  return KINDS.some((kind) => method === `notifications/${kind}/list_changed`);
}
