import { hasScope, type Operation } from "@shoal/contracts";
import { CALLABLE_PATH } from "@shoal/contracts/console";
import type { FastifyPluginAsync } from "fastify";

/** Tells the console what to offer, by the same declarations and the same rule as the services refuse by. */
export function callableRoute(operations: Pick<Operation, "name" | "scope">[]): FastifyPluginAsync {
  return async (app) => {
    app.post(CALLABLE_PATH, async ({ caller }) => ({
      operations: operations.filter(({ scope }) => hasScope(caller, scope)).map(({ name }) => name),
    }));
  };
}
