import { join } from "node:path";
import { isObject } from "@shoal/contracts/json";
import { type InputFile, unreadable } from "../../files/input-file.ts";
import { SqliteFile } from "../../files/sqlite.ts";
import { type ListFormat, SUBAGENT } from "../format.ts";
import {
  embeddedObjectOf,
  type Json,
  listOf,
  objectOf,
  roleOf,
  stringOf,
  textsOf,
  timestampOf,
} from "../json.ts";
import { elementIn } from "../markup.ts";
import { answered, Recorder } from "../recorder.ts";
import { outcomeOfExit } from "../steps/actions.ts";

/** A session as `opencode export` writes it. */
export const opencode: ListFormat = {
  recognises: (value) =>
    isObject(value) && Array.isArray(value.messages) && /^ses_/.test(stringOf(objectOf(value.info).id) ?? ""),

  readOne(value) {
    const { info, messages } = objectOf(value);
    const session = objectOf(info);
    if (session.parentID) return SUBAGENT;
    const all = listOf(messages).map(objectOf);
    // What the person undid stays in the database until their next prompt.
    const undone = all.findIndex(
      (each) => objectOf(each.info).id === (objectOf(session.revert).messageID ?? null),
    );
    const recorder = new Recorder();
    for (const message of undone < 0 ? all : all.slice(0, undone)) readMessage(recorder, message);
    return {
      source: "opencode",
      thread: stringOf(session.id),
      title: stringOf(session.title)?.replace(/^New session - .*/, ""),
      timestamp: timestampOf(objectOf(session.time).created),
      folders: textsOf(session.directory),
      timeline: recorder.timeline,
    };
  },
};

function readMessage(recorder: Recorder, message: Json): void {
  const { id, role: speaker, time, summary } = objectOf(message.info);
  const role = roleOf(speaker);
  for (const part of listOf(message.parts).map(objectOf)) {
    const timestamp = timestampOf(
      objectOf(part.time ?? objectOf(part.state).time).start ?? objectOf(time).created,
    );
    const text = part.type === "text" && !part.synthetic && !part.ignored ? stringOf(part.text) : undefined;
    if (text && summary === true) recorder.act({ type: "summary", text, id: stringOf(id), timestamp });
    else if (text && role) recorder.say({ role, text, timestamp });
    else if (part.type === "tool") readCall(recorder, part, timestamp);
  }
}

function readCall(recorder: Recorder, { tool, callID, state }: Json, timestamp?: string): void {
  const { status, input, output, error, metadata } = objectOf(state);
  const [id, text] = [stringOf(callID), stringOf(output) ?? stringOf(error) ?? ""];
  const { exit, answers } = objectOf(metadata);
  recorder.call(tool, input, { id, timestamp });
  if (status === "completed")
    recorder.finish(id, {
      outcome: outcomeOfExit(exit) ?? "ok",
      output: (tool === "task" && elementIn(text, "task_result")) || text,
    });
  else if (/^(Error: )?The user rejected permission/.test(text)) {
    recorder.finish(id, { outcome: "rejected" });
    recorder.recover("correction", /following feedback: (.*)/s.exec(text)?.[1], timestamp);
  } else if (status === "error") recorder.finish(id, { outcome: "failed", output: text });
  const questions = tool === "question" ? listOf(objectOf(input).questions).map(objectOf) : [];
  recorder.recover(
    "answer",
    answered(questions.map(({ question }, at) => [question, listOf(answers)[at]])),
    timestamp,
  );
}

/**
 * Gives `use` each session of OpenCode's database as a file in the form above, so that one that has not changed
 * need not be read.
 */
export async function withOpenCodeSessions(
  file: InputFile,
  use: (files: InputFile[]) => Promise<void>,
): Promise<void> {
  if (file.depth > 0) throw unreadable("It is a database in a zip. Unpack it first.");
  const database = await SqliteFile.at(file.path);
  try {
    const tables = database.rows(
      "select name from sqlite_schema where name in ('session', 'message', 'part', 'project')",
    );
    if (tables.length < 4)
      throw unreadable("It is a SQLite database, but not OpenCode's. Export a table as CSV.");
    const sessions = database.rows(`
      select id, directory, title, revert, time_created,
        max(time_updated, coalesce((select max(time_updated) from message where session_id = session.id), 0)) as changed,
        (select count(*) from part where session_id = session.id) as parts
      from session where parent_id is null order by time_created`);
    await use(
      sessions.map((session) => ({
        // Readers look beside a path, so an id must not lead out of the database.
        path: join(file.path, `${encodeURIComponent(String(session.id))}.json`),
        size: Number(session.parts) + 1,
        modifiedAt: Number(session.changed),
        version: `${session.changed} ${session.parts}`,
        depth: file.depth,
        isForeign: file.isForeign,
        maxUnpackedBytes: 0,
        open: () => exported(database, session),
      })),
    );
  } finally {
    database.close();
  }
}

/** What only displays a tool's result, or was only read, is left in the database. */
async function* exported(
  database: SqliteFile,
  { id, directory, title, revert, time_created }: Json,
): AsyncGenerator<Buffer> {
  const rowsOf = (sql: string): Json[] => database.rows(sql, String(id));
  const messages = new Map(
    rowsOf("select id, data from message where session_id = ? order by time_created, id").map((row) => {
      const { role, time, summary } = embeddedObjectOf(row.data);
      return [row.id, { info: { id: row.id, role, time, summary: summary === true }, parts: [] as Json[] }];
    }),
  );
  for (const row of rowsOf("select message_id, data from part where session_id = ? order by id")) {
    const part = embeddedObjectOf(row.data);
    const state = objectOf(part.state);
    const { exit, answers } = objectOf(state.metadata);
    const kept = {
      ...state,
      metadata: { exit, answers },
      attachments: undefined,
      output: part.tool === "read" ? "" : state.output,
    };
    if (part.type === "text" || part.type === "tool")
      messages.get(row.message_id)?.parts.push({ ...part, state: kept });
  }
  const info = { id, directory, title, revert: embeddedObjectOf(revert), time: { created: time_created } };
  yield Buffer.from(`${JSON.stringify({ info, messages: [...messages.values()] })}\n`);
}
