// What a process and its descendants use, as Linux tells it in /proc.
import { readdirSync, readFileSync } from "node:fs";

/** Empty once the process or thread has ended. */
function read(path: string) {
  try {
    return readFileSync(`/proc/${path}`, "utf8");
  } catch {
    return "";
  }
}

const threadsOf = (pid: number) => readdirSync(`/proc/${pid}/task`).map((thread) => `${pid}/task/${thread}`);
const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

export function childrenOf(pid: number) {
  return threadsOf(pid).flatMap((thread) => read(`${thread}/children`).match(/\d+/g)?.map(Number) ?? []);
}

/** The peak is the process's own, since it started. */
export function usageOf(pid: number): { residentMb: number; peakMb: number; cpuSeconds: number } {
  const megabytes = (name: string) =>
    Number(new RegExp(`${name}:\\s+(\\d+)`).exec(read(`${pid}/status`))?.[1] ?? 0) / 1024;
  const nanoseconds = threadsOf(pid).map((thread) => Number(read(`${thread}/schedstat`).split(" ")[0]));
  const children = childrenOf(pid).map(usageOf);
  return {
    residentMb: megabytes("VmRSS") + sum(children.map(({ residentMb }) => residentMb)),
    peakMb: megabytes("VmHWM"),
    cpuSeconds: sum(nanoseconds) / 1e9 + sum(children.map(({ cpuSeconds }) => cpuSeconds)),
  };
}
