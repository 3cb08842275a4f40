// Every format that `shoal import` knows, and where on this machine its client keeps it.
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { Format, TextFormat } from "./conversations/format.ts";
import { aider } from "./conversations/formats/aider.ts";
import { chatgpt } from "./conversations/formats/chatgpt.ts";
import { claudeAi } from "./conversations/formats/claude-ai.ts";
import { claudeCode } from "./conversations/formats/claude-code.ts";
import { cline } from "./conversations/formats/cline.ts";
import { codex } from "./conversations/formats/codex.ts";
import { copilotCli } from "./conversations/formats/copilot-cli.ts";
import { cursor } from "./conversations/formats/cursor.ts";
import { geminiCli } from "./conversations/formats/gemini-cli.ts";
import { openaiChats, openaiMessages } from "./conversations/formats/openai.ts";
import { opencode, withOpenCodeSessions } from "./conversations/formats/opencode.ts";
import { shoal } from "./conversations/formats/shoal.ts";
import { specstory } from "./conversations/formats/specstory.ts";
import type { InputFile } from "./files/input-file.ts";
import { isSqlite } from "./files/sqlite.ts";
import { type Listing, list, matching } from "./files/walk.ts";
import { isZip, withZip } from "./files/zip.ts";

/** A file that holds other files. */
export interface Container {
  /** In a folder, only a file with such a path is looked into. */
  paths: RegExp;
  recognises(head: string): boolean;
  /** The files can be read until `use` is done. */
  open(file: InputFile, use: (files: InputFile[]) => Promise<void>): Promise<void>;
}

interface Readers {
  json?: Format;
  text?: TextFormat;
  container?: Container;
  /** The client's folders, each with the paths in it that are transcripts or lead to them. */
  local?(env: NodeJS.ProcessEnv): LocalFolder[];
}

const home = (...steps: string[]): string => join(homedir(), ...steps);

/** The first that recognises a JSON value reads it, so the loosest come last. */
const REGISTRY: Readers[] = [
  // Browsers save some exports as .dat.
  { container: { paths: /\.(zip|dat)$/i, recognises: isZip, open: withZip } },
  { json: shoal },
  { json: chatgpt },
  { json: claudeAi },
  {
    json: claudeCode,
    local: (env) => [
      [
        join(env.CLAUDE_CONFIG_DIR || home(".claude"), "projects"),
        /^[^/]+(\/(?!agent-)[^/]+\.jsonl|\/memory(\/.+)?)?$/,
      ],
    ],
  },
  {
    json: codex,
    local: (env) =>
      ["sessions", "archived_sessions"].map((name) => [
        join(env.CODEX_HOME || home(".codex"), name),
        /^[\d/]+$|\.jsonl(\.zst)?$/,
      ]),
  },
  {
    json: geminiCli,
    local: (env) => [
      [join(env.GEMINI_CLI_HOME || home(), ".gemini", "tmp"), /^[^/]+(\/chats(\/[^/]+\.jsonl?)?)?$/],
    ],
  },
  {
    json: cursor,
    local: () => [[home(".cursor", "projects"), /^[^/]+(\/agent-transcripts(\/[^/]+(\/[^/]+\.jsonl)?)?)?$/]],
  },
  {
    json: copilotCli,
    local: (env) => [
      [join(env.COPILOT_HOME || home(".copilot"), "session-state"), /^[^/]+(\/events\.jsonl)?$/],
    ],
  },
  {
    json: opencode,
    container: { paths: /opencode[^/\\]*\.db$/, recognises: isSqlite, open: withOpenCodeSessions },
    local: (env) => [[join(env.XDG_DATA_HOME || home(".local", "share"), "opencode"), /^opencode[^/]*\.db$/]],
  },
  {
    json: cline,
    local(env) {
      const data = env.CLINE_DATA_DIR || join(env.CLINE_DIR || home(".cline"), "data");
      const extensions = editorStorage(env).flatMap((storage) =>
        ["saoudrizwan.claude-dev", "rooveterinaryinc.roo-cline"].map((name) => join(storage, name)),
      );
      return [
        [env.CLINE_SESSION_DATA_DIR || join(data, "sessions"), /^[^/]+(\/[^/]+\.messages\.json)?$/],
        ...[data, ...extensions].map((folder): [string, RegExp] => [
          join(folder, "tasks"),
          /^[^/]+(\/api_conversation_history\.json)?$/,
        ]),
      ];
    },
  },
  {
    text: aider,
    local(env) {
      const file = env.AIDER_CHAT_HISTORY_FILE || home(".aider.chat.history.md");
      return [[file, /^$/]];
    },
  },
  { text: specstory },
  { json: openaiChats },
  { json: openaiMessages },
];

export const CONTAINERS = REGISTRY.flatMap(({ container }) => container ?? []);
export const TEXT_FORMATS = REGISTRY.flatMap(({ text }) => text ?? []);

export function formatOf(value: unknown): Format | undefined {
  return REGISTRY.find(({ json }) => json?.recognises(value))?.json;
}

/** The transcripts of the coding clients on this machine. A client that is not installed has none. */
export function listLocal(isWanted = (_folder: string): boolean => true): Listing[] {
  return localFolders()
    .filter(([folder]) => isWanted(folder))
    .map(([folder, wanted]) => list(folder, matching(folder, wanted)));
}

export type LocalFolder = [folder: string, wanted: RegExp];

export function localFolders(): LocalFolder[] {
  const all = REGISTRY.flatMap(({ local }) => local?.(process.env) ?? []);
  return all.map(([folder, wanted]) => [resolve(folder), wanted]);
}

/** Where VS Code and its relatives let extensions keep their data. */
function editorStorage(env: NodeJS.ProcessEnv): string[] {
  const settings =
    process.platform === "darwin"
      ? home("Library", "Application Support")
      : env.APPDATA || env.XDG_CONFIG_HOME || home(".config");
  const editors = ["Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf"].map((name) =>
    join(settings, name),
  );
  return [...editors, home(".vscode-server", "data")].map((folder) => join(folder, "User", "globalStorage"));
}
