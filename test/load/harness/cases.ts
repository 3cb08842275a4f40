import { type OperationName, SERVICES } from "@shoal/contracts";
import { userWithToken } from "../../support/user.ts";
import { conversationOf, type DataSet } from "./data-set.ts";
import type { LoadSession } from "./session.ts";

export interface Case {
  /** Makes one call's input, with whatever must exist first. It is not timed, and `n` is never repeated. */
  input(n: number): object | Promise<object>;
  /** Every reply must hold this. */
  expects: string;
  /** How MCP reaches it, if by another name than its own. */
  tool?: [name: string, args: (input: Record<string, unknown>) => object, expects?: string];
  /** How the CLI reaches it, if not by `shoal call`. */
  command?(input: Record<string, unknown>): string[];
  /** Takes back what a call made, where a limit would be reached. */
  undo?(input: Record<string, unknown>): Promise<unknown>;
  /** It is too heavy, or can be done too seldom, for many callers. */
  once?: true;
  /** For one that the owner's session cannot send. It is then timed once. */
  send?(input: Record<string, unknown>): Promise<string>;
}

const none = () => ({});
const as = (tool: string, operation: string): Case["tool"] => [tool, (input) => ({ operation, ...input })];
const resolving =
  (verb: string): Case["command"] =>
  ({ task_id }) => ["swarm", verb, String(task_id), "--json"];

/** A case for each operation. Those named `null` are timed as a whole by the `stores` scenario. */
export function casesFor(
  { api, url }: LoadSession,
  data: DataSet,
): Partial<Record<OperationName, Case | null>> {
  const { prose, size, conversations, records, sessions, member } = data;
  const any = <Item>(items: Item[], n: number) => items[(n * 7919) % items.length];
  const text = (n: number) => prose.message(size + n);
  const chat = (n: number) => conversationOf(prose, size + n, 2);
  const insert = async (n: number) => ({
    id: (await api("memory_insert", { conversation_json: chat(n) })).id,
  });
  const thought = (n: number) => ({ thought: text(n), nextThoughtNeeded: true });
  const model = (n: number) => ({
    markdown: `---\nname: m${n}\ntitle: M\ndescription: D\ntags: [planning]\n---\n${text(n)}`,
  });
  const mysis = async (n: number) => ({ mysis: (await api("swarm_create", { name: `m${n}` })).id });
  const gate = async (n: number) => ({
    task_id: (await api("swarm_post_task", { title: `g${n}`, gate: true })).id,
  });
  const dropMysis: Case["undo"] = (input) => api("swarm_delete", { mysis: input.mysis ?? input.name });
  const { member_key } = member;
  const task = async (n: number) => ({
    task_id: (await api("swarm_post_task", { title: `t${n}` })).id,
    member_key,
  });
  const claimed = async (n: number) => {
    const input = await task(n);
    await api("swarm_claim_task", input);
    return input;
  };
  const made = (operation: string, inputOf: (n: number) => object, name: string) => async (n: number) => {
    await api(operation, inputOf(n));
    return { name: `${name}${n}` };
  };
  const tag = (n: number) => ({ name: `tag${n}`, description: "A tag" });
  const token = (n: number) => ({ name: `token${n}` });

  const logCases = SERVICES.flatMap((service) =>
    Object.entries({
      events: { input: none, expects: '"head"' },
      positions: { input: none, expects: '"positions"' },
      projections: { input: none, expects: '"projections"' },
      backup_page: { input: () => ({ space: "default", after: 0 }), expects: '"packed"', once: true },
      restore_state: { input: none, expects: '"used"' },
      verify: { input: none, expects: '"faults":[]', once: true },
      backup_positions: { input: none, expects: '"positions"' },
      mask: null,
      mask_finish: null,
      rebuild: null,
      restore_page: null,
      restore_finish: null,
    }).map(([name, each]) => [`${service}_${name}`, each]),
  );

  return {
    memory_validate: { input: (n) => ({ conversation_json: chat(n) }), expects: "valid" },
    memory_search: { input: (n) => ({ query: prose.question(n % size) }), expects: "chunk_index" },
    recall: { input: (n) => ({ query: prose.question(n % size) }), expects: "ref" },
    memory_ask: { input: (n) => ({ question: prose.question(n % size) }), expects: "citations" },
    memory_retrieve: { input: (n) => ({ id: any(conversations, n) }), expects: "messages" },
    memory_list: { input: none, expects: "load" },
    memory_timeline: { input: () => ({ day: "2026-01-05" }), expects: "load" },
    memory_export: { input: none, expects: "messages", once: true },
    memory_stats: { input: none, expects: "load" },
    memory_versions: { input: () => ({ ids: conversations.slice(0, 100) }), expects: '"version"' },
    memory_embeddings_status: { input: none, expects: "state" },
    memory_embeddings_set: { input: () => ({ enabled: false }), expects: "state" },
    memory_insert: { input: (n) => ({ conversation_json: chat(n) }), expects: "chunks" },
    memory_append: {
      input: async (n) => ({ ...(await insert(n)), after: 2, messages: chat(n).messages }),
      expects: "updated",
    },
    memory_import: { input: (n) => ({ items: [chat(n)] }), expects: "added" },
    memory_remember: { input: (n) => ({ text: text(n) }), expects: "id" },
    memory_edit_note: {
      input: async (n) => ({ id: (await api("memory_remember", { text: text(n) })).id, pinned: true }),
      expects: "changed",
    },
    memory_notes: { input: none, expects: "notes" },
    memory_review_notes: { input: none, expects: "competing" },
    memory_handoff: { input: none, expects: "Goal" },
    memory_context: { input: none, expects: "ids" },
    memory_hint: { input: (n) => ({ prompt: text(n) }), expects: "ids" },
    memory_share: { input: insert, expects: "changed" },
    memory_share_repo: { input: (n) => ({ repo: `example.test/shared-${n}` }), expects: "changed" },
    memory_share_notes: { input: none, expects: "changed" },
    memory_shared_repos: { input: none, expects: "repos" },
    memory_forget: { input: insert, expects: "erase_at" },
    memory_forgotten: { input: none, expects: "erase_at" },
    memory_restore: {
      input: async (n) => ({ id: (await api("memory_forget", await insert(n))).id }),
      expects: "id",
    },
    memory_erase: { input: insert, expects: '"erased":1' },

    query: {
      input: (n) => ({ find: "task", where: { Status: "Done", Effort: { gte: n % 13 } }, limit: 20 }),
      expects: "Done",
    },
    query_search: { input: (n) => ({ query: prose.marker(n % records.length) }), expects: "task" },
    query_node: { input: (n) => ({ nodeId: any(records, n) }), expects: "task" },
    query_aggregate: { input: () => ({ find: "task", groupBy: ["Status"] }), expects: "Doing" },
    query_related: { input: (n) => ({ nodeId: any(records, n) }), expects: "parent" },
    query_schema: { input: none, expects: "Effort" },
    record_save: { input: (n) => ({ name: text(n), tags: ["idea"], fields: { Rank: n } }), expects: "added" },
    record_delete: {
      input: async (n) => ({ id: (await api("record_save", { name: text(n) })).id }),
      expects: "deleted",
    },
    record_erase: {
      input: async (n) => ({ id: (await api("record_save", { name: text(n) })).id }),
      expects: "erased",
    },
    record_import: {
      input: (n) => ({
        workspace: "files",
        source: "load",
        records: [{ id: `i${n}`, name: text(n), tags: [], fields: [], digest: "1" }],
      }),
      expects: '"added":1',
    },
    record_digests: { input: () => ({ workspace: "files", source: "load" }), expects: '"1"' },

    models_list: { input: none, expects: "five-whys", tool: as("mental_models", "list_models") },
    models_get: {
      input: () => ({ model: "five-whys" }),
      expects: "Five Whys",
      tool: as("mental_models", "get_model"),
    },
    models_tags: { input: none, expects: "planning", tool: as("mental_models", "list_tags") },
    models_graph: { input: none, expects: "tagged_with", tool: as("mental_models", "get_capability_graph") },
    models_save: {
      input: model,
      expects: "added",
      undo: ({ markdown }) => api("models_retire", { name: /m\d+/.exec(String(markdown))?.[0] }),
    },
    models_retire: { input: made("models_save", model, "m"), expects: "name" },
    models_save_tag: { input: tag, expects: "added", undo: ({ name }) => api("models_retire_tag", { name }) },
    models_retire_tag: { input: made("models_save_tag", tag, "tag"), expects: "name" },
    think: { input: (n) => ({ ...thought(n), sessionId: any(sessions, n) }), expects: "thoughtNumber" },
    think_list: { input: none, expects: "thoughtCount", tool: as("think_sessions", "list") },
    think_search: {
      input: (n) => ({ query: prose.marker(n % sessions.length) }),
      expects: "thoughtCount",
      tool: as("think_sessions", "search"),
    },
    think_get: {
      input: (n) => ({ sessionId: any(sessions, n) }),
      expects: "thoughts",
      tool: as("think_sessions", "get"),
    },
    think_resume: {
      input: (n) => ({ sessionId: any(sessions, n) }),
      expects: "lastThought",
      tool: as("think_sessions", "resume"),
    },
    think_export: {
      input: (n) => ({ sessionId: any(sessions, n) }),
      expects: "content",
      tool: as("think_sessions", "export"),
    },
    think_erase: {
      input: async (n) => ({ id: (await api("think", thought(n))).sessionId }),
      expects: "erased",
    },

    swarm_status: { input: none, expects: "max_myses", tool: ["zoea_swarm_status", none] },
    swarm_transcript: { input: none, expects: "loader" },
    swarm_search: {
      input: () => ({ mysis: member.id, query: prose.marker(1) }),
      expects: prose.marker(1),
      tool: ["zoea_search_messages", ({ mysis, query }) => ({ mysis_id: mysis, query })],
    },
    swarm_search_broadcasts: {
      input: () => ({ query: prose.marker(1) }),
      expects: prose.marker(1),
      tool: ["zoea_search_broadcasts", (input) => input],
    },
    swarm_inbox: {
      input: () => ({ member_key }),
      expects: "messages",
      tool: ["zoea_inbox", (input) => input],
    },
    swarm_mark_read: { input: () => ({ member_key, through: 0 }), expects: "{}" },
    swarm_list_tasks: { input: () => ({ ready: true }), expects: "title", tool: as("zoea_tasks", "list") },
    swarm_join: {
      input: () => ({ name: "joiner" }),
      expects: "member_key",
      tool: ["zoea_join", (input) => input],
    },
    swarm_send: {
      input: (n) => ({ mysis: member.id, message: text(n) }),
      expects: "loader",
      tool: ["zoea_send_message", ({ mysis, message }) => ({ mysis_id: mysis, message }), "queued"],
    },
    swarm_broadcast: {
      input: (n) => ({ message: text(n) }),
      expects: "recipients",
      tool: ["zoea_broadcast", (input) => input, "sent"],
    },
    swarm_post_task: { input: (n) => ({ title: `t${n}` }), expects: "open", tool: as("zoea_tasks", "post") },
    swarm_task: { input: async (n) => ({ task_id: (await task(n)).task_id }), expects: "related" },
    swarm_claim_task: { input: task, expects: "claimed", tool: as("zoea_tasks", "claim") },
    swarm_complete_task: { input: claimed, expects: "done", tool: as("zoea_tasks", "complete") },
    swarm_release_task: { input: claimed, expects: "open", tool: as("zoea_tasks", "release") },
    swarm_cancel_task: { input: claimed, expects: "cancelled", tool: as("zoea_tasks", "cancel") },
    swarm_reopen_task: {
      input: async (n) => ({ task_id: (await api("swarm_cancel_task", await claimed(n))).id }),
      expects: "open",
    },
    swarm_comment_task: { input: async (n) => ({ ...(await task(n)), notes: "seen" }), expects: "seen" },
    swarm_assign_task: { input: async (n) => ({ ...(await task(n)), assignee: "pike" }), expects: "pike" },
    swarm_edit_task: { input: async (n) => ({ ...(await task(n)), labels: ["bug"] }), expects: "bug" },
    swarm_approve: { input: gate, expects: "done", command: resolving("approve") },
    swarm_refuse: { input: gate, expects: "refused", command: resolving("refuse") },
    swarm_import_tasks: {
      input: (n) => ({
        tasks: [
          {
            id: `bd-${n}`,
            title: `t${n}`,
            status: "done",
            priority: 0,
            created_at: "2026-01-01",
            updated_at: "2026-01-01",
          },
        ],
      }),
      expects: "added",
    },
    swarm_export_tasks: { input: none, expects: "title" },
    swarm_reserve: {
      input: (n) => ({ repo: "api", paths: [`src/${n % 100}.ts`], member_key }),
      expects: "until",
    },
    swarm_reservations: { input: none, expects: "reservations" },
    swarm_create: { input: (n) => ({ name: `m${n}` }), expects: "idle", undo: dropMysis },
    swarm_configure: {
      input: async (n) => ({ ...(await mysis(n)), instructions: "Listen." }),
      expects: "Listen",
      undo: dropMysis,
    },
    swarm_start: { input: mysis, expects: "running", undo: dropMysis },
    swarm_stop: { input: mysis, expects: "stopped", undo: dropMysis },
    swarm_delete: { input: mysis, expects: "name" },
    swarm_erase: { input: async (n) => ({ id: (await mysis(n)).mysis }), expects: "id" },
    swarm_renew: { input: none, expects: "started" },

    access_whoami: { input: none, expects: "owner" },
    access_token_create: { input: token, expects: '"token"' },
    access_token_list: { input: none, expects: "created_at" },
    access_token_revoke: { input: made("access_token_create", token, "token"), expects: "name" },
    access_token_retire: {
      input: (n) => api("access_token_create", token(n)),
      send: async (made) =>
        JSON.stringify(await userWithToken({ url }, String(made.token)).api("access_token_retire", {})),
      expects: "name",
    },
    access_person_invite: { input: (n) => ({ name: `guest${n}` }), expects: '"code"' },
    access_person_list: { input: none, expects: "added_at" },
    access_person_erase: {
      async input(n) {
        const name = `gone${n}`;
        await api("access_token_create", { name, person: name });
        await api("access_person_remove", { name });
        return { name };
      },
      expects: '"memory"',
    },
    access_person_remove: {
      input: async (n) => ({ name: (await api("access_person_invite", { name: `leaver${n}` })).name }),
      expects: "revoked",
    },
    access_oauth_status: { input: none, expects: "enabled" },
    access_oauth_switch: { input: () => ({ enabled: false }), expects: "enabled" },
    access_grant_list: { input: none, expects: "grants" },
    access_space_create: { input: (n) => ({ name: `space${n}` }), expects: '"created":true' },
    access_space_list: { input: none, expects: "tokens" },
    access_backup_trail: { input: none, expects: "tokenId", once: true },
    access_restore_trail: null,
    access_audit: { input: none, expects: "owner" },
    ...Object.fromEntries(logCases),
  };
}
