import { dirname, join } from "node:path";
import { configFolder } from "@shoal/config/paths";
import { type JobName, type Manager, RESTART_SECONDS } from "./manager.ts";

const UNITS: Record<JobName, string> = { server: "shoal.service", watcher: "shoal-watch.service" };

export const systemd: Manager = {
  fileOf: (job) => join(dirname(configFolder()), "systemd", "user", UNITS[job]),

  render: ({ description, command, env }) =>
    [
      "[Unit]",
      `Description=${description}`,
      "",
      "[Service]",
      `ExecStart=${command.map((word, index) => quoted(index === 0 ? word : word.replaceAll("$", () => "$$"))).join(" ")}`,
      ...Object.entries(env).map(([name, value]) => `Environment=${quoted(`${name}=${value}`)}`),
      "Restart=on-failure",
      `RestartSec=${RESTART_SECONDS}`,
      // The server gets the signal alone, and ends its own children.
      "KillMode=mixed",
      "",
      "[Install]",
      "WantedBy=default.target",
      "",
    ].join("\n"),

  start: ({ name }) => [
    ["systemctl", "--user", "daemon-reload"],
    ["systemctl", "--user", "enable", "--now", UNITS[name]],
  ],
  stop: (job) => [["systemctl", "--user", "disable", "--now", UNITS[job]]],
  restart: (job) => [["systemctl", "--user", "restart", UNITS[job]]],
};

/** systemd reads JSON's escapes, and takes `%` for a specifier. */
function quoted(word: string): string {
  return /^[\w./:=-]+$/.test(word) ? word : JSON.stringify(word).replaceAll("%", "%%");
}
