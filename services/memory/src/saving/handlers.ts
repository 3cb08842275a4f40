import type { HandlersOf } from "@shoal/service";
import { resolveId } from "../catalogue/ids.ts";
import type { Repositories } from "../catalogue/repositories.ts";
import { viewerOf, writtenBy } from "../catalogue/visibility.ts";
import type { MemoryStore } from "../types.ts";
import { append, insert } from "./commands.ts";
import { checkedMessages, conversationDraft, sanitizeMessages, sanitizeSteps } from "./draft.ts";
import { Import } from "./import.ts";
import { versionsOf } from "./queries.ts";
import { Sanitizer } from "./sanitizer.ts";

export function savingHandlers(
  store: MemoryStore,
  repositories: Repositories,
  secret: string,
): HandlersOf<`memory_${"validate" | "insert" | "append" | "import" | "versions"}`> {
  return {
    memory_validate({ conversation_json }) {
      checkedMessages(conversation_json.messages);
      return { valid: true };
    },
    async memory_insert({ conversation_json: given, project_id: project, ...request }, call) {
      const sanitizer = new Sanitizer(secret);
      const viewer = viewerOf(call);
      const repo = given.repo ?? request.repo ?? given.metadata?.repo;
      const repos = repo === undefined ? undefined : await repositories.forConversation(viewer, repo);
      const draft = conversationDraft(given, {
        project,
        author: viewer.person,
        owner: call.actor,
        now: store.now(),
        sanitizer,
        repos,
      });
      return { ...(await store.execute(insert, draft, call)), masked: sanitizer.count };
    },
    async memory_append({ id, after, ...given }, call) {
      const sanitizer = new Sanitizer(secret);
      const messages = sanitizeMessages(checkedMessages(given.messages), sanitizer);
      const viewer = viewerOf(call);
      const input = {
        id: await resolveId(store.db, viewer, id, writtenBy(viewer)),
        person: viewer.person,
        after,
        messages,
        steps: sanitizeSteps(given.steps, sanitizer),
        title: sanitizer.value(given.title),
      };
      const result = await store.execute(append, input, call);
      return { ...result, masked: result.outcome === "updated" ? sanitizer.count : 0 };
    },
    memory_import: (request, call) => new Import(store, secret, request, call).run(),
    memory_versions: async ({ ids }, call) => ({ versions: await versionsOf(store.db, viewerOf(call), ids) }),
  };
}
