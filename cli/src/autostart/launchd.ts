import { homedir, userInfo } from "node:os";
import { join } from "node:path";
import { type JobName, type Manager, RESTART_SECONDS } from "./manager.ts";

const labelOf = (job: JobName): string => `shoal.${job}`;

export const launchd: Manager = {
  fileOf: (job) => join(homedir(), "Library", "LaunchAgents", `${labelOf(job)}.plist`),

  render({ name, command, env }) {
    const agent = {
      Label: labelOf(name),
      ProgramArguments: command,
      EnvironmentVariables: env,
      // launchd throttles the CPU and the disk of every other type, and clients wait for the server.
      ProcessType: name === "server" ? "Interactive" : "Standard",
      RunAtLoad: true,
      KeepAlive: { SuccessfulExit: false },
      ThrottleInterval: RESTART_SECONDS,
      StandardErrorPath: join(homedir(), "Library", "Logs", `${labelOf(name)}.log`),
    };
    return `<?xml version="1.0" encoding="UTF-8"?>\n<plist version="1.0">\n${element(agent)}\n</plist>\n`;
  },

  start: ({ name }) => [["launchctl", "bootstrap", `gui/${userInfo().uid}`, launchd.fileOf(name)]],
  stop: (job) => [["launchctl", "bootout", `gui/${userInfo().uid}/${labelOf(job)}`]],
  restart: (job) => [["launchctl", "kickstart", "-k", `gui/${userInfo().uid}/${labelOf(job)}`]],
};

function element(value: unknown): string {
  if (typeof value === "boolean") return `<${value}/>`;
  if (typeof value === "number") return `<integer>${value}</integer>`;
  if (typeof value === "string")
    return `<string>${value.replace(/[&<>]/g, (mark) => `&#${mark.charCodeAt(0)};`)}</string>`;
  if (Array.isArray(value)) return ["<array>", ...value.map(element), "</array>"].join("\n");
  const members = Object.entries(value as object).map(
    ([key, inner]) => `<key>${key}</key> ${element(inner)}`,
  );
  return ["<dict>", ...members, "</dict>"].join("\n");
}
