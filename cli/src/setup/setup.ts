import { existsSync, rmSync } from "node:fs";
import { delimiter, join } from "node:path";
import { replaceFile } from "@shoal/config/replace-file";
import { hasScope } from "@shoal/contracts/caller";
import type { Client } from "@shoal/contracts/client";
import { failure } from "@shoal/contracts/problem";
import { VERSION } from "@shoal/contracts/version";
import { listLocal } from "@shoal/importers/registry";
import isOlder from "semver/functions/lt.js";
import { clientOf, connect, ensureServer, remoteServer, type Server } from "../client/connect.ts";
import { send } from "../client/http.ts";
import { clients } from "../connect/clients.ts";
import {
  type ConnectOptions,
  checkedPlan,
  connectClient,
  hasHooks,
  nextStepFor,
} from "../connect/connect.ts";
import { allConnections, type Choices, connectionOf } from "../connect/connection.ts";
import { disconnectClients } from "../connect/disconnect.ts";
import { CLIENT_NAMES, CLIENTS, type ClientName } from "../connect/names.ts";
import { importLocal } from "../import/transcript.ts";
import { readState, stateFolder } from "../local/files.ts";
import { repoOf } from "../repo.ts";
import { describeFailure } from "../terminal/failures.ts";
import { print, printable } from "../terminal/output.ts";
import { isInteractive, offer } from "../terminal/questions.ts";
import { describePlan, type SetupPlan } from "./describe.ts";

export interface SetupOptions extends ConnectOptions {
  /** False with `--no-import`. */
  import: boolean;
  embeddings?: boolean;
  undo?: boolean;
}

/** What `--undo` cannot tell from the clients' own records. */
interface SetupRecord {
  turnedOnEmbeddings: boolean;
}

const SAMPLE_CHARS = 1200;
const TIMEOUT_MS = 30_000;

export async function setup(options: SetupOptions): Promise<void> {
  if (options.undo) return undo(options);
  const plan = makePlan(options);
  const mayAsk = !options.yes && !options.print && isInteractive();
  if (options.print || !(options.yes || mayAsk))
    return print(
      plan,
      options,
      () => `${describePlan(plan)}\n\nNothing was changed. To go ahead: shoal setup --yes`,
    );
  tell(`${describePlan(plan)}\n`);
  if (mayAsk && !(await offer("Go ahead?"))) return tell("Nothing was changed.");

  // Capture needs a consent of its own. A client for which the user has decided before is not asked about again.
  const undecided = plan.clients.filter(
    ({ client, capture }) => capture && connectionOf(client)?.capture === undefined,
  );
  if (mayAsk && options.capture === undefined && undecided.length > 0) {
    const capture = await offer(
      "Store each turn of these clients from now on, commands and their output included?",
    );
    for (const choices of undecided) choices.capture = capture;
  }

  const call = clientOf(await currentServer(options));
  const connected: ClientName[] = [];
  for (const { files: _files, problem, ...choices } of plan.clients) {
    if (problem) process.exitCode = 1;
    else if (await attempt(() => connectClient(choices, options))) {
      connected.push(choices.client);
      tell([`Connected ${CLIENTS[choices.client].title}.`, nextStepFor(choices)].filter(Boolean).join(" "));
    }
  }
  if (plan.transcripts > 0) tell("Importing the history…");
  const imported = plan.transcripts > 0 ? await attempt(() => importLocal(call, options)) : undefined;
  if (imported) tell([...imported.warnings, `History: ${imported}`].join("\n"));
  const embeddings = await attempt(() => offerModel(call, options, mayAsk));
  const recalled = await attempt(() => recallSample(call));

  print({ connected, imported, embeddings, recalled }, options, () =>
    [
      recalled && `\nFrom your own memory:\n\n${recalled}\n`,
      recalled === "" && "\nThere is nothing to recall yet. Try: shoal remember TEXT",
      connected.length > 0 && "Restart your clients to see Shoal.",
      "To undo this: shoal setup --undo",
    ]
      .filter(Boolean)
      .join("\n"),
  );
}

function makePlan(options: SetupOptions): SetupPlan {
  const remote = remoteServer(options);
  const found = CLIENT_NAMES.filter((client) => connectionOf(client) || isInstalled(client));
  const planned = found.map((client) => {
    const earlier = connectionOf(client);
    const choices: Choices = {
      client,
      // After a reboot the local server may be down. The stdio bridge starts it before the client needs it.
      stdio: options.stdio ?? earlier?.stdio ?? !remote,
      tools: options.tools ?? earlier?.tools,
      recall: hasHooks(client) && (options.recall ?? true),
      capture: hasHooks(client) ? (options.capture ?? earlier?.capture ?? true) : undefined,
    };
    try {
      return { ...choices, files: checkedPlan(choices) };
    } catch (error) {
      return { ...choices, files: [], problem: explain(error) };
    }
  });
  return {
    server: remote ? { url: remote.url, person: remote.person } : { data: options.data },
    clients: planned,
    transcripts: options.import ? listLocal().flatMap(({ files }) => files).length : 0,
    embeddings: options.embeddings ?? false,
  };
}

/** An older server, which Shoal did not start and so cannot replace, would refuse one step after another. */
async function currentServer(options: SetupOptions): Promise<Server> {
  const server = await ensureServer(options);
  const { text } = await send(`${server.url}/healthz`, { signal: AbortSignal.timeout(TIMEOUT_MS) });
  const version = /"version":"(\d+\.\d+\.\d+)"/.exec(text)?.[1];
  if (!version || !isOlder(version, VERSION)) return server;
  const message = `The server at ${server.url} is ${version}, and this is ${VERSION}. Upgrade or restart it first. Nothing was changed.`;
  throw failure("conflict", "unsupported_version", message);
}

function isInstalled(client: ClientName): boolean {
  const { traces, program } = clients[client]();
  const folders = program ? (process.env.PATH ?? "").split(delimiter).filter(Boolean) : [];
  const programs = folders.flatMap((folder) =>
    ["", ".exe", ".cmd"].map((end) => join(folder, program + end)),
  );
  return [...traces, ...programs].some(existsSync);
}

/** The model is a download, so `--yes` alone does not accept it. Returns the state that embeddings are in. */
async function offerModel(call: Client, options: SetupOptions, mayAsk: boolean): Promise<string> {
  const { state } = await call("memory_embeddings_status", {});
  if (state !== "off") return state;
  // Only the owner can turn it on. Anyone else who asks for it is told so by the refusal below.
  if (!options.embeddings && !hasScope(await call("access_whoami", {}), "owner")) return state;
  const question =
    "Search by meaning too? That downloads a small model once, which then runs beside the server.";
  if (!(options.embeddings ?? (mayAsk && (await offer(question))))) {
    tell("To search by meaning too, with a small local model: shoal embeddings on");
    return state;
  }
  const started = await call("memory_embeddings_set", { enabled: true });
  replaceFile(recordFile(), JSON.stringify({ turnedOnEmbeddings: true } satisfies SetupRecord));
  tell("The model is being fetched in the background. See: shoal embeddings status");
  return started.state;
}

/** Where the user's last session stopped, in this repository if it has one; failing that, their notes. */
async function recallSample(call: Client): Promise<string> {
  const here = { repo: repoOf(process.cwd()), max_chars: SAMPLE_CHARS };
  const text =
    (await call("memory_handoff", here)).text ||
    (await call("memory_handoff", { max_chars: SAMPLE_CHARS })).text ||
    (await call("memory_context", here)).text;
  // The lines of the block's tags are for a model.
  return text.replace(/^<\/?shoal-memory.*\n?/gm, "").trim();
}

/** What is stored stays: erasing cannot be taken back, so it is never part of another command. */
async function undo(options: SetupOptions): Promise<void> {
  const names = allConnections().map(({ client }) => client);
  if (options.print)
    return print({ clients: names }, options, () => `Would disconnect: ${names.join(", ") || "nothing"}`);
  const disconnected = await disconnectClients(names);
  if (readState<SetupRecord>(recordFile())?.turnedOnEmbeddings) {
    await (await connect(options))("memory_embeddings_set", { enabled: false });
    rmSync(recordFile());
    tell("Turned embeddings off.");
  }
  print({ disconnected }, options, () =>
    [
      ...disconnected.map((client) => `Disconnected ${CLIENTS[client].title}.`),
      names.length === 0 ? "No client is connected." : "Nothing more is recalled or captured by hook.",
      "What Shoal has stored is kept. To destroy some of it, see: shoal erase --help",
    ].join("\n"),
  );
}

function recordFile(): string {
  return join(stateFolder(), "setup.json");
}

/** A step that fails is reported, and does not hold up the others. */
async function attempt<Result>(step: () => Promise<Result>): Promise<Result | undefined> {
  try {
    return await step();
  } catch (error) {
    tell(`shoal: ${explain(error)}`);
    process.exitCode = 1;
    return undefined;
  }
}

function explain(error: unknown): string {
  const described = describeFailure(error);
  if (described === undefined) throw error;
  return described;
}

function tell(text: string): void {
  console.error(printable(text));
}
