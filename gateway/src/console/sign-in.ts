import { busClient } from "@shoal/bus";
import { failure, type OutputOf, OWNER, systemCaller } from "@shoal/contracts";
import { acceptInvitation } from "@shoal/contracts/access/people";
import { hashToken } from "@shoal/contracts/access/secrets";
import { LINK_MINUTES, LINK_PATH, SIGN_IN_PATH, SIGN_OUT_PATH } from "@shoal/contracts/console";
import { bearerToken } from "@shoal/service/http/server";
import { parseInput } from "@shoal/service/input";
import type { FastifyPluginAsync } from "fastify";
import type { GatewayContext } from "../context.ts";
import { signIn } from "./documentation.ts";
import { Seals } from "./seals.ts";
import { ConsoleSessions } from "./sessions.ts";

const MAX_BODY_BYTES = 1024;

/** Makes sign-in links. The access service keeps the sealed token, and the link's code is the key to it. */
export function linkRoute({ bus, secret }: GatewayContext): FastifyPluginAsync {
  const call = busClient(bus, systemCaller(OWNER.space));
  const seals = new Seals(secret, "link");

  return async (app) => {
    app.post(LINK_PATH, async (request) => {
      const expiresAt = Date.now() + LINK_MINUTES * 60_000;
      // This needs a bearer token, not a console session, or a session could prolong itself for ever.
      const { key, sealed } = await seals.seal(bearerToken(request), expiresAt);
      await call("access_link_put", { hash: hashToken(key), sealed, expiresAt });
      return { code: key, expires_at: new Date(expiresAt).toISOString() };
    });
  };
}

/** Trades a code for a session or a token, and ends a session. These want no token. */
export function sessionRoutes({ bus, secret }: GatewayContext): FastifyPluginAsync {
  const call = busClient(bus, systemCaller(OWNER.space));
  const seals = new Seals(secret, "link");
  const sessions = new ConsoleSessions({ secret, bus });

  const accept = (code: string, name: string): Promise<OutputOf<"access_invitation_accept">> =>
    call("access_invitation_accept", { hash: hashToken(code), name });

  async function tokenOfLink(code: string): Promise<string> {
    const { sealed } = await call("access_link_take", { hash: hashToken(code) });
    const token = sealed && (await seals.open({ key: code, sealed }));
    if (token) return token;
    throw failure(
      "unauthenticated",
      "invalid_link",
      "This link has been used already, or has expired. Run: shoal open",
    );
  }

  return async (app) => {
    app.post(acceptInvitation.path, { bodyLimit: MAX_BODY_BYTES }, ({ body }) => {
      const { code, name } = parseInput(acceptInvitation.input, body);
      return accept(code, name);
    });

    app.post(SIGN_IN_PATH, { bodyLimit: MAX_BODY_BYTES }, async ({ body }, reply) => {
      const { code, invitation } = parseInput(signIn.input, body);
      const token = invitation ? (await accept(code, "browser")).token : await tokenOfLink(code);
      return { page_key: await sessions.begin(reply, token) };
    });

    app.post(SIGN_OUT_PATH, { bodyLimit: MAX_BODY_BYTES }, async (_request, reply) => {
      await sessions.end(reply);
      return {};
    });
  };
}
