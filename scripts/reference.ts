import { configSchema } from "@shoal/config";
import { HTTP_STATUS, logOperations, operations, type ProblemKind, SERVICES } from "@shoal/contracts";
import { ERROR_CODES } from "@shoal/contracts/error-codes";
import { jsonSchema } from "@shoal/service/http/openapi";
import { surfaces } from "@shoal/surfaces";
import type { Command } from "commander";
import type { z } from "zod";
import { buildProgram } from "../cli/src/program.ts";

type Schema = z.core.JSONSchema.BaseSchema;

const NOTICE = "Generated from the code by `npm run docs`.";
/** Every service has the same operations on its log, so only those of memory are shown. */
const REPEATED = logOperations(...SERVICES.filter((service) => service !== "memory"));

/** Each page of the reference, by its path. */
export function referencePages(): Record<string, string> {
  const page = (title: string, ...parts: string[]): string =>
    `${[`# ${title}`, NOTICE, ...parts.filter(Boolean)].join("\n\n")}\n`;
  return {
    "docs/reference/tools.md": page(
      "Tools",
      ...surfaces
        .flatMap(({ tools }) => tools)
        .flatMap((tool) => [
          `## ${tool.name}`,
          tool.description,
          `Scope: \`${tool.scope}\`.${tool.aliases?.length ? ` Also answers as ${tool.aliases.map(code).join(", ")}.` : ""}`,
          table(["Argument", "Type", "Default", "Notes"], fieldRows(tool.inputSchema as Schema)),
        ]),
    ),
    "docs/reference/operations.md": page(
      "Operations",
      "Call one with `POST /api/<operation>` or `shoal call`. `/openapi.json` has each input and output. Every service has the operations on its log that are shown here for `memory`, from `memory_events` on.",
      table(
        ["Operation", "Scope", "Does"],
        [...operations.values()]
          .filter(({ name, scope }) => scope !== "internal" && !(name in REPEATED))
          .map(({ name, scope, description }) => [code(name), scope, description]),
      ),
    ),
    "docs/reference/errors.md": page(
      "Errors",
      "On `/api` and from `shoal call`, an error is `{error: {kind, code, message, details}}`. The code is stable, and the message names the cause and the next step. Tools word the same errors in their own shapes.",
      ...Object.entries(ERROR_CODES).flatMap(([kind, codes]) => [
        `## ${kind} (${HTTP_STATUS[kind as ProblemKind]})`,
        table(
          ["Code", "Meaning"],
          Object.entries(codes).map(([name, meaning]) => [code(name), meaning]),
        ),
      ]),
    ),
    "docs/reference/commands.md": page(
      "Commands",
      ...buildProgram().commands.flatMap((command) => describeCommand(command, "shoal")),
    ),
    "docs/reference/settings.md": page(
      "Settings",
      "The config file is YAML, from `--config`, else `~/.config/shoal/config.yaml`. A server's flags and their variables are under [commands](commands.md).",
      table(
        ["Setting", "Type", "Default", "Explained in"],
        fieldRows(jsonSchema(configSchema, "input"), true).map(withTopic),
      ),
    ),
  };
}

const TOPICS: Record<string, string> = {
  mcpServers: "gateway",
  memory: "embeddings",
  allowedHosts: "clients",
  App: "chat",
  OpenAI: "chat",
  Anthropic: "chat",
  Test: "chat",
};

/** A section of the config file is explained on the page of its own name, unless `TOPICS` names another. */
function withTopic([setting = "", type = "", fallback = ""]: string[]): string[] {
  const section = /\w+/.exec(setting)?.[0] ?? "";
  const topic = TOPICS[section] ?? section;
  return [setting, type || "object", fallback, `[${topic}](../${topic}.md)`];
}

function describeCommand(command: Command, parent: string): string[] {
  const name = `${parent} ${command.name()}`;
  if (command.commands.length > 0) return command.commands.flatMap((child) => describeCommand(child, name));
  let help = "";
  command
    .configureHelp({ helpWidth: 110 })
    .configureOutput({
      writeOut: (text) => {
        help += text;
      },
    })
    .outputHelp();
  return [`## ${name}`, `\`\`\`\n${help.replace(/^ +-h, --help.*\n/m, "").trim()}\n\`\`\``];
}

function fieldRows({ properties = {}, required = [] }: Schema, nested = false, prefix = ""): string[][] {
  return Object.entries(properties as Record<string, Schema>).flatMap(([name, field]) => {
    const entry = field.additionalProperties as Schema | undefined;
    if (nested && field.properties) return fieldRows(field, true, `${prefix}${name}.`);
    if (nested && entry?.properties) return fieldRows(entry, true, `${prefix}${name}.<name>.`);
    const fallback = required.includes(name)
      ? "required"
      : field.default === undefined
        ? ""
        : code(JSON.stringify(field.default));
    return [
      [
        code(prefix + name),
        field.enum?.map(String).map(code).join(", ") ?? String(field.type ?? ""),
        fallback,
        field.description ?? "",
      ],
    ];
  });
}

function table(head: string[], rows: string[][]): string {
  const line = (cells: string[]): string =>
    `| ${cells.map((cell) => cell.replaceAll("|", "\\|").replaceAll("\n", " ")).join(" | ")} |`;
  return rows.length === 0 ? "" : [head, head.map(() => "---"), ...rows].map(line).join("\n");
}

function code(text: string): string {
  return `\`${text}\``;
}
