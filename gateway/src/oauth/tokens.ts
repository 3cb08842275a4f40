import { createHmac, randomBytes } from "node:crypto";
import { TOKEN_PREFIX } from "@shoal/contracts/access/secrets";
import { Signer } from "@shoal/service/signing";

/** An access token is not stored. It points at its grant, which is, so it ends with that. */
export interface AccessClaims {
  space: string;
  grantId: string;
  scopes: string[];
  expiresAt: number;
}

export function accessTokenSigner(secret: string): Signer<AccessClaims> {
  return new Signer(secret, "oauth access token");
}

/** All refresh tokens of a grant have the same family, a random key of which only the hash is stored. */
export interface RefreshClaims {
  family: string;
  generation: number;
}

/** It has the shape of a stored token, so the masker and secret scanners know it. */
const REFRESH_TOKEN = new RegExp(`^${TOKEN_PREFIX}([0-9a-f]{32})([0-9a-f]{8})[0-9a-f]{24}$`);

export function newFamily(): string {
  return randomBytes(16).toString("hex");
}

/**
 * The same claims give the same token, so a refresh that is sent twice gets one answer. The salt stays on the server,
 * so an old token does not lead to a newer one. The server's secret has no part, since a backup does not hold it.
 */
export function writeRefreshToken({ family, generation }: RefreshClaims, salt: string): string {
  const body = family + generation.toString(16).padStart(8, "0");
  return TOKEN_PREFIX + body + createHmac("sha256", salt).update(body).digest("hex").slice(0, 24);
}

/** The token is genuine only if writing these claims with the grant's salt gives it again. */
export function readRefreshToken(token: string): RefreshClaims | undefined {
  const [, family, generation = ""] = REFRESH_TOKEN.exec(token) ?? [];
  return family === undefined ? undefined : { family, generation: Number.parseInt(generation, 16) };
}
