import { failure } from "@shoal/contracts/problem";

const MIN_CHARS = 16;

/** Whoever guesses the secret or the owner's token can act as anyone, so a short one is never used. */
export function checkedSecret(given: string, source: string, remedy: string): string {
  const secret = given.trim();
  if ([...secret].length >= MIN_CHARS) return secret;
  const fault = secret ? `has fewer than ${MIN_CHARS} characters` : "is empty";
  throw failure("invalid", "invalid_setting", `${source} ${fault}, so anyone could guess it. ${remedy}`);
}

/** Nothing if the variable is unset or empty. */
export function secretVariable(name: "SHOAL_TOKEN" | "SHOAL_SECRET"): string | undefined {
  const given = process.env[name];
  if (!given) return undefined;
  checkedSecret(given, name, "Make one with: openssl rand -hex 32");
  // Not trimmed, because data that was encrypted with the exact value must still decrypt.
  return given;
}
