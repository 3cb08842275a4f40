import { spawnSync } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import { resolve } from "node:path";
import { replaceFile } from "@shoal/config/replace-file";
import { failure } from "@shoal/contracts/problem";
import { loginFile } from "../client/connect.ts";
import type { ClientOptions } from "../commands/declare.ts";
import { stopLocalServer } from "../local/background.ts";
import { DataFolder } from "../local/data-folder.ts";
import { shoalCommand } from "../local/self.ts";
import { print } from "../terminal/output.ts";
import { launchd } from "./launchd.ts";
import type { AutostartJob, JobName, Manager } from "./manager.ts";
import { systemd } from "./systemd.ts";
import { taskScheduler } from "./task-scheduler.ts";

const MANAGERS: Partial<Record<NodeJS.Platform, Manager>> = {
  linux: systemd,
  darwin: launchd,
  win32: taskScheduler,
};
const JOBS: JobName[] = ["watcher", "server"];
/** Where things are. Variables that may hold a secret stay out of the files. */
const INHERITED =
  /^(PATH|XDG_(CONFIG|DATA|STATE)_HOME|CLAUDE_CONFIG_DIR|CODEX_HOME|GEMINI_CLI_HOME|SHOAL_(PORT|HOST|ALLOWED_HOSTS|LOG_LEVEL))$/;

/** Tells a server that the service manager runs from one that a command started. */
export const AUTOSTARTED = "autostart";

export interface AutostartOptions extends ClientOptions {
  config?: string;
  print?: boolean;
}

export async function autostart(state: "on" | "off" | undefined, options: AutostartOptions): Promise<void> {
  const manager = systemManager();
  if (state === "on" && options.print) {
    const files = jobsFor(options).map((job) => ({
      file: manager.fileOf(job.name),
      text: manager.render(job),
    }));
    return print({ files }, options, () =>
      files.map(({ file, text }) => `Would write ${file}:\n${text}`).join("\n"),
    );
  }
  if (state === "on") await install(manager, options);
  if (state === "off" && !options.print) uninstall(manager);
  const files = JOBS.map(manager.fileOf).filter(existsSync);
  const on = files.length > 0;
  print({ on, files }, options, () => [`Autostart is ${on ? "on" : "off"}.`, ...files].join("\n  "));
}

export function restartServerJob(): void {
  const fault = run(systemManager().restart("server"));
  if (fault) throw failure("unavailable", "autostart_failed", `${fault}. Run this from a login session.`);
}

function systemManager(): Manager {
  const manager = MANAGERS[process.platform];
  if (manager) return manager;
  throw failure(
    "invalid",
    "unsupported_system",
    "shoal autostart needs systemd, launchd or Windows. Run shoal import --local --watch yourself.",
  );
}

/** Whoever is logged in to another machine's server needs only the watcher. */
function jobsFor({ data, dataTyped, config }: AutostartOptions): AutostartJob[] {
  const remote = existsSync(loginFile());
  if (remote && dataTyped)
    throw failure(
      "invalid",
      "logged_in",
      "The watcher follows your login, not --data. First run: shoal logout",
    );
  if (process.env.SHOAL_URL && !remote)
    throw failure(
      "invalid",
      "not_logged_in",
      "The watcher will not see SHOAL_URL. First run: shoal login URL",
    );
  if (process.env.SHOAL_DATABASE_URL && !remote)
    throw failure(
      "invalid",
      "own_database",
      "Autostart serves the data folder, and would not use SHOAL_DATABASE_URL.",
    );
  const inherited = Object.entries(process.env).filter(([name]) => INHERITED.test(name));
  const env = {
    ...Object.fromEntries(inherited),
    SHOAL_DATA: resolve(data),
    ...(config && { SHOAL_CONFIG: resolve(config) }),
  };
  const server: AutostartJob = {
    name: "server",
    description: "Shoal",
    command: shoalCommand("serve"),
    env: { ...env, SHOAL_BACKGROUND: AUTOSTARTED },
  };
  const watcher: AutostartJob = {
    name: "watcher",
    description: "Shoal: follow coding clients, notes and tables",
    command: shoalCommand("import", "--local", "--watch"),
    env: { ...env, SHOAL_NO_START: "1" },
  };
  return remote ? [watcher] : [server, watcher];
}

async function install(manager: Manager, options: AutostartOptions): Promise<void> {
  const jobs = jobsFor(options);
  const folder = new DataFolder(options.data);
  const running = jobs.some(({ name }) => name === "server") ? await folder.runningServer() : undefined;
  if (running && !running.background)
    throw failure(
      "conflict",
      "folder_in_use",
      "A server that you started is in the way. First run: shoal stop",
    );

  uninstall(manager);
  // Connected clients hold the address.
  const port = running && new URL(running.url).port;
  for (const job of jobs)
    replaceFile(
      manager.fileOf(job.name),
      manager.render({ ...job, env: { ...job.env, ...(port && { SHOAL_PORT: port }) } }),
    );
  if (running) await stopLocalServer(folder);
  const fault = run(jobs.flatMap(manager.start));
  if (!fault) return;
  const files = jobs.map(({ name }) => manager.fileOf(name)).join(" and ");
  const next = "Run this again from a login session, or run shoal import --local --watch yourself.";
  throw failure("unavailable", "autostart_failed", `Wrote ${files}, but ${fault}. ${next}`);
}

function uninstall(manager: Manager): void {
  for (const job of JOBS.filter((each) => existsSync(manager.fileOf(each)))) {
    const fault = run(manager.stop(job));
    if (fault) console.error(`The ${job} may still run: ${fault}.`);
    rmSync(manager.fileOf(job));
  }
}

/** Stops at the first command that fails, and says how it did. */
function run(commands: string[][]): string | undefined {
  for (const [program = "", ...args] of commands) {
    const { status, error, stderr } = spawnSync(program, args, { encoding: "utf8", timeout: 60_000 });
    if (status !== 0) return `${program} failed (${error?.message ?? stderr.trim()})`;
  }
  return undefined;
}
