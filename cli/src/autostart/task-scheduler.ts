// Windows. A scheduled task has no environment of its own, so a job's file is one for `node --env-file`.
import { userInfo } from "node:os";
import { join } from "node:path";
import { stateFolder } from "../local/files.ts";
import type { JobName, Manager } from "./manager.ts";

/** All users' tasks share one list. */
const taskOf = (job: JobName): string => literal(`Shoal ${job} (${userInfo().username})`);

export const taskScheduler: Manager = {
  fileOf: (job) => join(stateFolder(), "autostart", `${job}.env`),

  render: ({ env }) =>
    Object.entries(env)
      .map(([name, value]) => {
        // Between double quotes, the `\n` of `C:\notes` would become a line break.
        const quote = value.includes("'") ? "`" : "'";
        return `${name}=${quote}${value}${quote}\n`;
      })
      .join(""),

  start({ name, description, command: [node = "", ...args] }) {
    const words = [node, envFlag(name), ...args].map((word) => `"${word}"`);
    return [
      powerShell(
        // Without a console host that shows nothing, a window would stay open.
        `$action = New-ScheduledTaskAction -Execute conhost.exe -Argument ${literal(`--headless ${words.join(" ")}`)} -WorkingDirectory $HOME`,
        "$trigger = New-ScheduledTaskTrigger -AtLogOn -User ([Security.Principal.WindowsIdentity]::GetCurrent().Name)",
        // By default a task runs at a low priority, only on mains power, and for three days at most.
        "$settings = New-ScheduledTaskSettingsSet -Priority 4 -AllowStartIfOnBatteries -DontStopIfGoingOnBatteries -ExecutionTimeLimit (New-TimeSpan)",
        `Register-ScheduledTask -TaskName ${taskOf(name)} -Description ${literal(description)} -Action $action -Trigger $trigger -Settings $settings -Force`,
        `Start-ScheduledTask -TaskName ${taskOf(name)}`,
      ),
    ];
  },
  stop: (job) => [
    powerShell(...ending(job), `Unregister-ScheduledTask -TaskName ${taskOf(job)} -Confirm:$false`),
  ],
  restart: (job) => [powerShell(...ending(job), `Start-ScheduledTask -TaskName ${taskOf(job)}`)],
};

function envFlag(job: JobName): string {
  return `--env-file=${taskScheduler.fileOf(job)}`;
}

/** Stopping a task ends only its console host, so the job's own processes are found by the file that they name. */
function ending(job: JobName): string[] {
  return [
    `Stop-ScheduledTask -TaskName ${taskOf(job)}`,
    `Get-CimInstance Win32_Process | Where-Object { $_.CommandLine -and $_.CommandLine.Contains(${literal(envFlag(job))}) } | ForEach-Object { Stop-Process -Id $_.ProcessId -Force -ErrorAction SilentlyContinue }`,
  ];
}

/** Encoded, so that no command line's quoting applies to it. */
function powerShell(...lines: string[]): string[] {
  const script = Buffer.from(["$ErrorActionPreference = 'Stop'", ...lines].join("\n"), "utf16le");
  return ["powershell.exe", "-NoProfile", "-NonInteractive", "-EncodedCommand", script.toString("base64")];
}

/** PowerShell reads curly quotes as quotes too. */
function literal(text: string): string {
  return `'${text.replace(/['‘’‚‛]/g, "$&$&")}'`;
}
