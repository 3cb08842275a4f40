import { randomUUID } from "node:crypto";
import { hasScope, requireScope } from "@shoal/contracts";
import { Masker } from "@shoal/contracts/mask";
import type { thinkingOperations } from "@shoal/contracts/models/operations";
import type { Thought } from "@shoal/contracts/models/thinking";
import type { Call, Handlers } from "@shoal/service";
import { exportChain } from "@shoal/surfaces/models/export";
import type { Context } from "../context.ts";
import { eraseSession, recordThought, resumeSession } from "./commands.ts";
import { listSessions, readChain } from "./queries.ts";
import { searchSessions } from "./search.ts";

export function thinkingHandlers({
  store,
  database,
  libraryOf,
}: Context): Handlers<typeof thinkingOperations> {
  const { db } = store;
  return {
    async think(given, call) {
      const masker = new Masker();
      const [thought, sessionTitle, sessionTags] = masker.value([
        given.thought,
        given.sessionTitle,
        given.sessionTags,
      ] as const);
      const step = { ...given, thought, sessionTitle, sessionTags };
      if (step.model) (await libraryOf(call.caller)).get(step.model);
      const command = {
        step,
        author: call.caller.person,
        client: clientOf(call),
        sessionId: step.sessionId || undefined,
        numbers: [step.revisesThought ?? 0, step.branchFromThought ?? 0].filter(Boolean),
        freshId: randomUUID(),
        masked: masker.count,
      };
      return store.execute(recordThought, command, call);
    },

    async think_resume({ sessionId }, call) {
      const client = clientOf(call);
      await store.execute(resumeSession, { author: call.caller.person, client, sessionId }, call);
      const { session, thoughts, branches } = await readChain(db, call.caller, {
        sessionId,
        after: "all but the last",
        limit: 1,
      });
      return {
        success: true,
        sessionId,
        session,
        thoughtCount: session.thoughtCount,
        // A session opens with its first thought, so it always has one.
        lastThought: thoughts[0] as Thought,
        branches,
        message: client
          ? "Your next think call continues this session. The operation get reads its earlier thoughts."
          : "Pass this sessionId to think to continue.",
      };
    },

    async think_export({ format, ...request }, { caller }) {
      const page = await readChain(db, caller, request);
      return {
        sessionId: request.sessionId,
        format,
        content: exportChain(page, format),
        nextAfter: page.nextAfter,
      };
    },

    async think_erase({ id }, call) {
      const { caller } = call;
      requireScope(caller, "models:write");
      await store.execute(
        eraseSession,
        { author: caller.person, anyAuthor: hasScope(caller, "admin"), sessionId: id },
        call,
      );
      return { id, erased: true };
    },

    think_get: (request, { caller }) => readChain(db, caller, request),
    think_list: (request, { caller }) => listSessions(db, caller, request),
    think_search: async (request, call) => ({
      // Planned for each word anew, since the word decides whether an index is worth it.
      ...(await searchSessions(database.adHocFor(call), call.caller, request)),
      query: request.query,
    }),
  };
}

function clientOf({ caller }: Call): string | undefined {
  return caller.session && `client:${caller.session}`;
}
