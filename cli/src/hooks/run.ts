import { existsSync } from "node:fs";
import { join } from "node:path";
import { defaultConfigFile } from "@shoal/config/paths";
import type { Client } from "@shoal/contracts/client";
import type { Briefing } from "@shoal/contracts/memory/briefing";
import { clientOf } from "../client/http.ts";
import { type Connection, hookFolder, useConnection } from "../connect/connection.ts";
import { CLIENTS, type ClientName, type HookEvent, VERDICT_PATTERN } from "../connect/names.ts";
import { stateFile } from "../import/state.ts";
import { repoOf } from "../repo.ts";
import { Deadline } from "./deadline.ts";
import { denyingReply, holdingReply, type Payload, parsePayload, readFrom, replyFor } from "./payload.ts";
import { SessionLog } from "./session-log.ts";
import { type Delivery, memberKeyOf, newMail, reservationWarning } from "./swarm.ts";

/** A client closes stdin at once. A person who tries the command by hand may not. */
const STDIN_MS = 400;
const DENIAL = "Only a person may approve or refuse a gate. Ask your user to run this command.";

/** Whatever happens, it exits 0: any other code would show the user an error, or block the prompt. */
export async function runHook(event: HookEvent, client: ClientName, connectionFile: string): Promise<void> {
  const reply = await answer(event, client, connectionFile).catch(report);
  process.stdout
    .on("error", () => {})
    .write(reply ? `${JSON.stringify(reply)}\n` : "", () => process.exit(0));
}

async function answer(event: HookEvent, client: ClientName, file: string): Promise<object | undefined> {
  const payload = parsePayload(client, await readStdin());
  if (payload.fromCursor && client !== "cursor") return undefined;
  if (event === "shell")
    return VERDICT_PATTERN.test(payload.command ?? "") ? denyingReply(client, DENIAL) : undefined;
  const connection = useConnection(file);
  if (event === "stop" && connection.capture) (await import("./queue.ts")).enqueue(file, payload);
  if (!connection.recall) return undefined;

  const log = new SessionLog(join(hookFolder(file), "sessions"), payload.session);
  if (event === "edit") return warnOfReservations(connection, payload, log);
  if (event === "stop") return holdTurnForMail(connection, payload, log);
  if (payload.joined) memberKeyOf(log, payload);
  // Cursor does not show what a prompt's hook says, so its mail would be lost.
  const mail = event === "prompt" && client !== "cursor" ? mailFor(connection, payload, log) : undefined;
  const recalled = await recallFor(event, connection, payload, log).catch(report);
  const delivery = await mail;
  delivery?.confirm();
  const text = [recalled, delivery?.text].filter(Boolean).join("\n");
  return text ? replyFor(client, payload, text) : undefined;
}

async function mailFor(
  connection: Connection,
  payload: Payload,
  log: SessionLog,
): Promise<Delivery | undefined> {
  const key = memberKeyOf(log, payload);
  return key ? inTime(connection, (call) => newMail(call, key, log)).catch(report) : undefined;
}

async function holdTurnForMail(
  connection: Connection,
  payload: Payload,
  log: SessionLog,
): Promise<object | undefined> {
  const { client } = connection;
  // Not every client says whether a turn has been held already.
  const wasHeld = log.latest("heldTurn") && !payload.reportsHolds;
  const delivery = payload.mayHoldTurn && !wasHeld ? await mailFor(connection, payload, log) : undefined;
  if (wasHeld || delivery) log.append({ heldTurn: !wasHeld });
  if (!delivery) return undefined;
  if (client === "opencode") return replyFor(client, payload, "You have mail from the swarm.");
  delivery.confirm();
  return holdingReply(client, delivery.text);
}

function report(error: Error): undefined {
  process.stderr.write(`shoal: ${JSON.stringify(error.message)}\n`);
  return undefined;
}

/** Nothing if the local server is down. Rejects once the hook's time is up. */
function inTime<Result>(
  { target, token }: Connection,
  ask: (call: Client) => Promise<Result>,
  isSessionStart = false,
): Promise<Result | undefined> {
  const deadline = new Deadline(isSessionStart);
  const asked = deadline.urlOf(target).then((url) => (url ? ask(clientOf({ url, token })) : undefined));
  return Promise.race([asked, deadline.passed]);
}

async function warnOfReservations(
  connection: Connection,
  payload: Payload,
  log: SessionLog,
): Promise<object | undefined> {
  if (payload.files.length === 0) return undefined;
  if ("url" in connection.target && (await isExcluded(payload.folder, log))) return undefined;
  const text = await inTime(connection, (call) =>
    reservationWarning(call, memberKeyOf(log, payload), payload),
  );
  return text ? replyFor(connection.client, payload, text) : undefined;
}

async function recallFor(
  event: HookEvent,
  connection: Connection,
  payload: Payload,
  log: SessionLog,
): Promise<string | undefined> {
  const { client } = connection;
  if (event === "start") log.prune();
  // The start-up context stays due until a hook whose output reaches the model has shown it.
  if (event === "start" || event === "compact") log.append({ contextDue: true });
  if (event === "compact") return undefined;
  if (client === "gemini") noticeGeminiCompaction(log, payload);

  const cue = event === "prompt" ? payload.prompt && { prompt: payload.prompt } : payload.failure;
  if (!cue && !log.latest("contextDue")) return undefined;
  if ("url" in connection.target && (await isExcluded(payload.folder, log))) return undefined;
  return inTime(
    connection,
    (call) => recall(call, client, payload, cue || undefined, log),
    event === "start",
  );
}

async function recall(
  call: Client,
  client: ClientName,
  { folder, session }: Payload,
  cue: { prompt: string } | Payload["failure"],
  log: SessionLog,
): Promise<string> {
  const asker = { repo: repoOf(folder), session, client: CLIENTS[client].source };
  const none: Briefing = { text: "", ids: [] };
  const isContextDue = log.latest("contextDue");
  const context = isContextDue ? await call("memory_context", asker) : none;
  const shown = [...log.shown, ...context.ids];
  const hint = cue ? await call("memory_hint", { ...asker, ...cue, shown }) : none;
  // Nothing is recorded before all has come, because a hook that runs out of time shows nothing.
  if (isContextDue) log.append({ contextDue: false, shown: context.ids });
  return [context.text, hint.text && log.claim(hint.ids) && hint.text].filter(Boolean).join("\n");
}

/**
 * What is typed in a folder that `import.exclude` names must not reach another machine, even as a query.
 * Parsing the config takes longer than the rest of a hook, so a session does it once for a folder.
 */
async function isExcluded(folder: string, log: SessionLog): Promise<boolean> {
  const known = log.latest("exclusion");
  if (known?.folder === folder) return known.applies;
  const named = process.env.SHOAL_CONFIG;
  if (!named && ![defaultConfigFile(), stateFile("rules")].some(existsSync)) return false;
  const applies = await (await import("./exclusion.ts")).excludes(named, folder);
  log.append({ exclusion: { folder, applies } });
  return applies;
}

/** Gemini CLI's own hook for this fires before every call of the model. Only its transcript shows the summary. */
function noticeGeminiCompaction(log: SessionLog, { transcript }: Payload): void {
  if (!transcript) return;
  const { text, size } = readFrom(transcript, log.latest("transcriptSize") ?? Number.POSITIVE_INFINITY);
  log.append({ transcriptSize: size, ...(text.includes('"<state_snapshot>') && { contextDue: true }) });
}

function readStdin(): Promise<string> {
  return new Promise((resolve) => {
    let input = "";
    const done = (): void => resolve(input);
    const timer = setTimeout(done, STDIN_MS);
    process.stdin.setEncoding("utf8").on("end", done).on("error", done);
    process.stdin.on("data", (chunk) => {
      input += chunk;
      timer.refresh();
    });
  });
}
