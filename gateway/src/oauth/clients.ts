// Who a client is. Nothing is stored about one: its id is the address of its metadata, or holds what it registered.
import { randomBytes } from "node:crypto";
import { hashToken } from "@shoal/contracts/access/secrets";
import { parseJsonBody } from "@shoal/service/http/json";
import { z } from "zod";
import { AUTH_METHODS, GRANT_TYPES } from "./discovery.ts";
import { oauthError } from "./parameters.ts";
import { isUsable, REDIRECT_RULE } from "./redirects.ts";

export const MAX_CLIENT_ID_CHARS = 2000;
const MAX_NAME_CHARS = 60;

export interface OAuthClient {
  name: string;
  redirectUris: string[];
  /** Set if the client must authenticate with a secret. */
  secretHash?: string;
}

// RFC 7591 has a server ignore the fields that it does not know.
const metadataSchema = z.looseObject({
  client_name: z.string().nullish(),
  redirect_uris: z.array(z.string()),
  token_endpoint_auth_method: z.string().nullish(),
});

const documentSchema = metadataSchema.extend({
  client_id: z.string(),
  client_name: z.string(),
  token_endpoint_auth_methods_supported: z.array(z.string()).default([]),
});

const idSchema = z.tuple([z.string(), z.array(z.string()), z.string().optional()]);

/** RFC 7591. The id needs no signature, since anyone could have registered what it says. */
export function register(body: unknown): object {
  const metadata = parseMetadata(metadataSchema, body);
  const { name, redirectUris } = clientOf(metadata.client_name, metadata.redirect_uris);
  const method = AUTH_METHODS.find((each) => each === metadata.token_endpoint_auth_method) ?? "none";
  const secret = method === "none" ? undefined : randomBytes(32).toString("hex");
  const fields = [name, redirectUris, ...(secret ? [hashToken(secret)] : [])];
  const id = Buffer.from(JSON.stringify(fields)).toString("base64url");
  if (id.length > MAX_CLIENT_ID_CHARS)
    throw oauthError("invalid_redirect_uri", "The redirect URIs are too long together. Register fewer.");
  return {
    client_id: id,
    client_id_issued_at: Math.floor(Date.now() / 1000),
    ...(secret && { client_secret: secret, client_secret_expires_at: 0 }),
    client_name: name,
    redirect_uris: redirectUris,
    token_endpoint_auth_method: method,
    grant_types: GRANT_TYPES,
    response_types: ["code"],
  };
}

/** Nothing for an id that `register` could not have made. */
export function registeredClient(id: string): OAuthClient | undefined {
  const parsed = parseJsonBody(Buffer.from(id, "base64url").toString());
  const { data } = idSchema.safeParse("value" in parsed && parsed.value);
  return data && { ...clientOf(data[0], data[1]), secretHash: data[2] };
}

/** The client that a client ID metadata document describes. */
export function documentedClient(address: string, document: unknown): OAuthClient {
  const metadata = parseMetadata(documentSchema, document);
  if (metadata.client_id !== address)
    throw oauthError(
      "invalid_client",
      "The client_id in the client's metadata is not the address that it came from.",
    );
  // ChatGPT prefers private_key_jwt, and lists none as the method that it falls back on.
  const methods = [
    metadata.token_endpoint_auth_method ?? "none",
    ...metadata.token_endpoint_auth_methods_supported,
  ];
  if (!methods.includes("none"))
    throw oauthError(
      "invalid_client",
      "A client with a metadata document must offer the authentication method none.",
    );
  return clientOf(metadata.client_name, metadata.redirect_uris);
}

function clientOf(name: string | null | undefined, uris: string[]): OAuthClient {
  // A client lists the addresses of all its editions, and one that Shoal does not take must not shut out the rest.
  const redirectUris = uris.filter(isUsable);
  if (redirectUris.length === 0) throw oauthError("invalid_redirect_uri", REDIRECT_RULE);
  // Control and format characters could hide or reorder the words around the name.
  const plain = (name ?? "").replace(/[\s\p{C}]+/gu, " ").trim();
  return { name: [...plain].slice(0, MAX_NAME_CHARS).join("").trim() || "Unnamed client", redirectUris };
}

function parseMetadata<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const [fault] = parsed.error.issues;
  const where = fault?.path.join(".") || "the whole";
  throw oauthError(
    "invalid_client_metadata",
    `The client's metadata is wrong in ${where}. ${fault?.message}.`,
  );
}
