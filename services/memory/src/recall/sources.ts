// What recall reads in the logs of the other services.
import {
  type Caller,
  type Client,
  type Fact,
  type Recorded,
  type ServiceName,
  ShoalError,
} from "@shoal/contracts";
import type { Recalled, RecallKind } from "@shoal/contracts/memory/recall";
import type { SessionEvent } from "@shoal/contracts/models/events";
import type { RecordContent } from "@shoal/contracts/queries/records";
import type { TaskEvent } from "@shoal/contracts/swarm/events";
import { writerOf, writerScopes } from "@shoal/contracts/swarm/scopes";
import { withoutCredentials } from "@shoal/contracts/swarm/seals";
import type { Attribution } from "../catalogue/visibility.ts";
import type { Extra } from "../embeddings/embedder.ts";

/** A text that an event adds to its stream. */
export interface Addition {
  text: string;
  /** It takes the place of the stream's first text. */
  replaces?: boolean;
  /** Default: the event's. */
  time?: number;
  by?: string;
  /** These two are the stream's, and stay as they were if absent. Null empties. */
  repo?: string | null;
  title?: string;
}

type About = Pick<Recalled, "id" | "workspace" | "status">;

export interface Source<Event extends Fact = Fact> {
  service: ServiceName;
  kind: RecallKind;
  extra: Extra;
  types: readonly Event["type"][];
  /** After one of these, nothing that was derived from the stream may be kept. */
  erasures: readonly Event["type"][];
  /** Who may find the stream, by the first event that adds to it. With no author it is the owner's. */
  attributionOf(event: Recorded<Event>): Attribution;
  /** Null removes the stream. `opening` is its first text and its title so far. */
  read(event: Recorded<Event>, opening?: { text?: string; title?: string }): Addition | null | undefined;
  /** How the stream's owner knows it. Nothing if the owner would not show this text to `caller`. */
  describe(
    stream: string,
    found: { place: number; text: string },
    caller: Caller,
    call: Client,
  ): Promise<About | undefined>;
}

type RecordEvent =
  | Fact<"RecordSaved" | "ReferencesRenamed", { record: RecordContent; author?: string }>
  | Fact<"RecordDeleted" | "RecordErased", { author?: string }>;

const records: Source<RecordEvent> = {
  service: "queries",
  kind: "record",
  extra: "records",
  types: ["RecordSaved", "ReferencesRenamed", "RecordDeleted", "RecordErased"],
  erasures: ["RecordErased"],
  attributionOf: (event) => ({ author: event.data.author }),
  read(event) {
    if (event.type !== "RecordSaved" && event.type !== "ReferencesRenamed") return null;
    const { kind = "content", name, description, tags, fields, updated } = event.data.record;
    if (kind !== "content") return null;
    const lines = fields.map(
      ([field, values]) =>
        `${field}: ${values.map((value) => (typeof value === "string" ? value : value.text)).join(", ")}`,
    );
    const text = [name, description, ...lines, tags.map((tag) => `#${tag}`).join(" ")]
      .filter(Boolean)
      .join("\n");
    return { text, replaces: true, time: updated, title: name };
  },
  async describe(stream) {
    // A person's streams start with their name between slashes.
    const address = stream.replace(/^\/[^/]+\//, "");
    const slash = address.indexOf("/");
    return { workspace: address.slice(0, slash), id: address.slice(slash + 1) };
  },
};

const thoughts: Source<SessionEvent> = {
  service: "models",
  kind: "thought",
  extra: "thoughts",
  types: ["ThoughtRecorded", "SessionErased"],
  erasures: ["SessionErased"],
  attributionOf: (event) => ({
    author: event.type === "ThoughtRecorded" ? event.data.session.author : undefined,
  }),
  read: (event) =>
    event.type === "ThoughtRecorded"
      ? { text: event.data.thought.thought, title: event.data.session.title }
      : null,
  describe: async (id) => ({ id }),
};

const tasks: Source<TaskEvent | Fact<"Erased">> = {
  service: "swarm",
  kind: "task",
  extra: "tasks",
  types: [
    "TaskPosted",
    "TaskEdited",
    "TaskCommented",
    "TaskReopened",
    "TaskRefused",
    "TaskClaimed",
    "TaskReleased",
    "TaskCompleted",
    "TaskCancelled",
    "Erased",
  ],
  erasures: ["Erased"],
  // The board is common, but a held call is seen only by the person for whom its mysis acts.
  attributionOf: ({ type, data }) =>
    type === "TaskPosted" && data.gate === "call"
      ? { author: writerOf(data.scopes) }
      : { visibility: "shared" },
  read(event, opening) {
    if (event.type === "Erased") return null;
    const { by, notes = "" } = event.data;
    if (event.type === "TaskEdited") {
      const { text = "", title: former = "" } = opening ?? {};
      const { title = former, brief = text.slice(former.length).trim(), repo } = event.data;
      const edited = withoutCredentials(`${title}\n${brief}`).trim();
      return edited === text && repo === undefined
        ? undefined
        : { text: edited, replaces: true, title, repo, by: by.name };
    }
    if (event.type !== "TaskPosted")
      return notes ? { text: withoutCredentials(notes), by: by.name } : undefined;
    const { title, repo } = event.data;
    return { text: withoutCredentials(`${title}\n${notes}`).trim(), title, repo, by: by.name };
  },
  // Who may read a task, and each of its notes, depends on the scopes of its writer. Only the swarm can tell.
  async describe(id, { place, text }, caller, call) {
    const found = await call("swarm_list_tasks", { task_id: id }).catch((error) => {
      if (!(error instanceof ShoalError)) throw error;
    });
    const [task] = found?.tasks ?? [];
    // The swarm shows only the newest notes, and cuts long ones, but it withholds none from a caller with every scope.
    const readsAll = writerScopes(caller) === undefined;
    const isShown =
      place === 0 || readsAll || task?.notes?.some((note) => withoutCredentials(note.text) === text);
    return task && isShown ? { id, status: task.status } : undefined;
  },
};

export const SOURCES = [records, thoughts, tasks] as Source[];
