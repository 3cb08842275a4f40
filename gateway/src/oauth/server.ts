// All of OAuth that needs its libraries. `routes.ts` loads this file when a client first signs in.
import type { Caller } from "@shoal/contracts";
import type { GatewayContext } from "../context.ts";
import { Authorization } from "./authorize.ts";
import { ClientDocuments, type DocumentOptions } from "./client-documents.ts";
import { register } from "./clients.ts";
import { TokenEndpoint } from "./token-endpoint.ts";

export interface AuthorizationServer {
  register: typeof register;
  tokens: TokenEndpoint;
  authorization(query: string, issuer: string, consenter: Caller): Promise<Authorization>;
}

export function authorizationServer(
  { bus, secret }: GatewayContext,
  options?: DocumentOptions,
): AuthorizationServer {
  const documents = new ClientDocuments(options);
  return {
    register,
    tokens: new TokenEndpoint(bus, secret),
    authorization: (query, issuer, consenter) => Authorization.read(query, { issuer, consenter, documents }),
  };
}
