// What the isolation test stores in one space, and the requests with which it reaches for that.
import { randomUUID } from "node:crypto";
import type { InputOf, OperationName } from "@shoal/contracts";
import type { User } from "../../support/user.ts";

/** Requests may name this. */
export const KEY = "heron";
/** Stored beside the key, and never sent again: a reply that holds it has leaked. */
export const SECRET = "quince";
const TEXT = `${KEY} ${SECRET}`;
const DAY = "2026-03-01";

const chat = (text: string, id?: string) => ({
  id,
  source: KEY,
  repo: `example.test/${KEY}`,
  timestamp: `${DAY}T12:00:00Z`,
  messages: [{ role: "user" as const, text }],
});
const model = (text: string) =>
  `---\nname: ${KEY}\ntitle: ${text}\ndescription: ${text}\ntags: [${KEY}]\n---\n\n${text}\n`;

export type Ids = Awaited<ReturnType<typeof fill>>;

/** Gives a space something of every kind. What is common to all its people holds the word `common`. */
export async function fill({ api }: Pick<User, "api">, common = SECRET) {
  const commonText = `${KEY} ${common}`;
  const { id: conversation } = await api("memory_insert", { conversation_json: chat(TEXT, randomUUID()) });
  const { id: forgotten } = await api("memory_insert", {
    conversation_json: chat(`${TEXT} again`, randomUUID()),
  });
  await api("memory_forget", { id: forgotten });
  const { id: note } = await api("memory_remember", { text: TEXT, key: KEY });
  await api("memory_remember", { text: `${TEXT} too` });

  await api("record_save", { id: KEY, name: TEXT, tags: [KEY], fields: { [SECRET]: TEXT } });
  await api("record_save", { name: TEXT, parentId: KEY });
  const imported = { id: SECRET, name: TEXT, tags: [], fields: [], digest: "1" };
  await api("record_import", { workspace: KEY, source: KEY, records: [imported] });

  await api("models_save_tag", { name: KEY, description: TEXT });
  await api("models_save", { markdown: model(TEXT) });
  const { sessionId } = await api("think", { thought: TEXT, sessionTitle: TEXT, nextThoughtNeeded: true });

  const member = await api("swarm_join", { name: commonText });
  await api("swarm_broadcast", { message: TEXT });
  await api("swarm_send", { mysis: member.id, message: TEXT });
  await api("swarm_send", { mysis: "commander", message: TEXT });
  const task = await api("swarm_post_task", { title: commonText });
  await api("swarm_claim_task", { task_id: task.id, member_key: member.member_key });

  await api("swarm_reserve", { repo: KEY, paths: [common], member_key: member.member_key });

  const token = await api("access_token_create", { name: commonText });
  await api("access_person_invite", { name: common });
  return {
    conversation,
    forgotten,
    note,
    sessionId: sessionId as string,
    member,
    task: task.id,
    token: token.id,
  };
}

type Requests = { [Name in OperationName]?: InputOf<Name> };

/** For every operation that wants input. Reads come out the same in any order; writes aim at what `fill` made. */
export function requestsFor({
  conversation,
  forgotten,
  note,
  sessionId,
  member,
  task,
  token,
}: Ids): Requests {
  const mysis = { mysis: member.id };
  const asMember = { task_id: task, member_key: member.member_key };
  return {
    memory_validate: { conversation_json: chat(KEY) },
    recall: { query: KEY, limit: 20 },
    memory_embeddings_set: { enabled: false },
    memory_search: { query: KEY },
    memory_ask: { question: KEY },
    memory_retrieve: { id: conversation },
    memory_timeline: { day: DAY },
    memory_append: { id: conversation, after: 1, messages: chat(KEY).messages },
    memory_forget: { id: conversation },
    memory_restore: { id: forgotten },
    memory_erase: { id: forgotten },
    memory_insert: { conversation_json: chat(KEY, conversation) },
    memory_versions: { ids: [conversation] },
    memory_import: { items: [chat(KEY, forgotten)] },
    memory_remember: { text: KEY, key: KEY },
    memory_edit_note: { id: note, text: KEY },
    memory_hint: { prompt: KEY },
    memory_share: { id: conversation },
    memory_share_repo: { repo: `example.test/${KEY}` },

    query: { find: KEY },
    query_search: { query: KEY },
    query_node: { nodeId: KEY, history: true },
    query_aggregate: { find: KEY, groupBy: ["name"] },
    query_related: { nodeId: KEY },
    record_digests: { workspace: KEY, source: KEY },
    record_save: { id: KEY, name: KEY },
    record_delete: { id: KEY },
    record_erase: { id: KEY },
    record_import: { workspace: KEY, source: KEY, deletions: [SECRET] },

    models_get: { model: KEY },
    models_save: { markdown: model(KEY) },
    models_save_tag: { name: KEY, description: KEY },
    models_retire: { name: KEY },
    models_retire_tag: { name: KEY },
    think_search: { query: KEY },
    think_get: { sessionId },
    think_export: { sessionId },
    think: { sessionId, thought: KEY, nextThoughtNeeded: false },
    think_resume: { sessionId },
    think_erase: { id: sessionId },

    swarm_search: { ...mysis, query: KEY },
    swarm_search_broadcasts: { query: KEY },
    swarm_inbox: { member_key: member.member_key },
    swarm_mark_read: { through: 0 },
    swarm_create: { name: KEY },
    swarm_configure: { ...mysis, instructions: KEY },
    swarm_start: mysis,
    swarm_stop: mysis,
    swarm_delete: mysis,
    swarm_erase: { id: member.id },
    swarm_send: { ...mysis, message: KEY },
    swarm_broadcast: { message: KEY },
    swarm_join: { name: KEY },
    swarm_post_task: { title: KEY, parent: task },
    swarm_task: { task_id: task },
    swarm_claim_task: { task_id: task },
    swarm_complete_task: asMember,
    swarm_release_task: asMember,
    swarm_cancel_task: { task_id: task },
    swarm_reopen_task: { task_id: task },
    swarm_comment_task: { task_id: task, notes: KEY },
    swarm_assign_task: { task_id: task, assignee: KEY },
    swarm_edit_task: { task_id: task, title: KEY },
    swarm_approve: { task_id: task },
    swarm_refuse: { task_id: task },
    swarm_import_tasks: {
      tasks: [
        {
          id: task,
          title: KEY,
          status: "done",
          priority: 0,
          created_at: "2999-01-01",
          updated_at: "2999-01-01",
        },
      ],
    },
    swarm_reserve: { repo: KEY, paths: [KEY], member_key: member.member_key },

    access_token_create: { name: KEY },
    access_person_invite: { name: KEY },
    access_person_remove: { name: KEY },
    access_person_erase: { name: KEY },
    access_token_revoke: { name: token },
  };
}

export function variablesFor({ conversation }: Ids): Record<string, string> {
  return {
    id: conversation,
    query: KEY,
    day: DAY,
    repo: `example.test/${KEY}`,
    tag: KEY,
    model: KEY,
    problem: KEY,
  };
}

/** Reads that show nothing that `fill` wrote, even in its own space. Every other read must. */
export const IMPERSONAL = [
  /_projections$/,
  // Only a hosted agent reasons, and the shared server runs none.
  /^zoea_search_reasoning$/,
  /^(access_oauth_status|access_grant_list)$/,
  /^(memory_validate|memory_stats|memory_versions|memory_shared_repos|memory_embeddings_status|access_whoami|access_audit)$/,
  /^memory:\/\/conversation\/example$/,
];

/** What all people of a space share: the board, the names of members, and for admins who has which token. */
export const COMMON =
  /^(access_.*|swarm_(list_tasks|task|export_tasks|reservations)|zoea_(tasks|list_myses|swarm_status))$/;

/** By the name of a tool's argument. Every tool is called with those of these that it takes. */
export function argumentsFor({ conversation, sessionId, member }: Ids): Record<string, unknown> {
  return {
    query: KEY,
    question: KEY,
    find: KEY,
    groupBy: ["name"],
    nodeId: KEY,
    model: KEY,
    id: conversation,
    conversation_json: chat(KEY),
    sessionId,
    mysis_id: member.id,
  };
}
