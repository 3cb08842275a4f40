import { jsonDigest } from "../digest.ts";

/** Clients add the name that they know Shoal by (`mcp__shoal__`), and allow 60 or 64 characters in all. */
export const MAX_NAME_CHARS = 48;
const HASH_CHARS = 8;

export interface Namespace {
  name: string;
  prefix: string;
}

export function safeText(text: string): string {
  return text.replace(/[^A-Za-z0-9_-]/g, "_");
}

/**
 * `<prefix>_<name>` where that is safe and can mean nothing else; otherwise its start, and a hash.
 * Servers that are down count too, so that a name does not move when one comes up.
 */
export function publicName(
  server: Namespace,
  name: string,
  all: readonly Namespace[],
  isTaken: (name: string) => boolean,
): string {
  const plain = prefixed(server, name);
  const isAnothers = all.some(
    ({ prefix }) => prefix.length > server.prefix.length && plain.startsWith(`${prefix}_`),
  );
  const isSafe = plain !== "" && plain.length <= MAX_NAME_CHARS && plain === safeText(plain);
  return isSafe && !isAnothers && !isTaken(plain) ? plain : hashedName(server, name);
}

function prefixed({ prefix }: Namespace, name: string): string {
  return prefix ? `${prefix}_${name}` : name;
}

export function hashedName(server: Namespace, name: string): string {
  const start = safeText(prefixed(server, name)).slice(0, MAX_NAME_CHARS - HASH_CHARS - 1);
  return `${start}_${jsonDigest([server.name, name]).slice(0, HASH_CHARS)}`;
}
