// A seal is a credential in the swarm's log, encrypted for its recipient: `[masked:kind#ciphertext]`.
import { Masker } from "../mask.ts";

/** Captures a seal's mask without its ciphertext. It needs no `]`, since a text may be cut inside a seal. Postgres runs it too. */
export const SEAL_START = /(\[masked:[a-z-]+)#[\w-]*/g;

/** Hides every credential: the sealed ones, and any that an earlier release stored in the clear. */
export function withoutCredentials(text: string): string {
  return new Masker().text(text.replace(SEAL_START, "$1"));
}
