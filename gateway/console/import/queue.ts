// The imports of this tab. They go one at a time, and go on while the user looks at other views.
import type { Problem } from "@shoal/contracts/problem";
import type { ImportProgress } from "@shoal/contracts/upload";
import { useEffect, useState } from "preact/hooks";
import { problemOf } from "../data/api.ts";
import type { Fields } from "../ui/actions.tsx";
import { upload } from "./upload.ts";

/** Nothing in such a file says what its rows are. */
const TABLE = /\.(csv|tsv|xls[xm])$/i;

export interface Job {
  id: number;
  file: File;
  options: Fields;
  state: "asking" | "waiting" | "running" | "done" | "stopped" | "failed";
  /** How much of the file has been sent, from 0 to 1. */
  sent?: number;
  progress?: ImportProgress;
  problem?: Problem;
  stop?(): void;
}

const jobs: Job[] = [];
const changes = new EventTarget();

export function useJobs(): readonly Job[] {
  const [, setVersion] = useState(0);
  useEffect(() => {
    const render = (): void => setVersion((version) => version + 1);
    changes.addEventListener("change", render);
    render();
    return () => changes.removeEventListener("change", render);
  }, []);
  return jobs;
}

export function enqueue(files: Iterable<File>): void {
  for (const file of files)
    jobs.push({ id: jobs.length, file, options: {}, state: TABLE.test(file.name) ? "asking" : "waiting" });
  advance();
}

/** Starts a job that has asked for options, or has ended, anew. */
export function retry(job: Job, options: Fields): void {
  update(job, { options, state: "waiting", sent: undefined, progress: undefined, problem: undefined });
  advance();
}

export function stop(job: Job): void {
  job.stop?.();
  update(job, { state: "stopped" });
}

function update(job: Job, change: Partial<Job>): void {
  Object.assign(job, change);
  changes.dispatchEvent(new Event("change"));
}

function advance(): void {
  changes.dispatchEvent(new Event("change"));
  const next = jobs.find(({ state }) => state === "waiting");
  if (next && !jobs.some(({ stop }) => stop)) void run(next).then(advance);
}

async function run(job: Job): Promise<void> {
  const ended = new AbortController();
  const { signal } = ended;
  // Leaving the page would cut the import off, so the browser asks first.
  addEventListener("beforeunload", (leaving) => leaving.preventDefault(), { signal });
  update(job, { state: "running", stop: () => ended.abort() });
  const { problem } = await upload(job.file, job.options, {
    signal,
    onSent: (sent) => update(job, { sent }),
    onProgress: (progress) => update(job, { progress }),
  }).catch((error) => ({ problem: problemOf(error) }));
  if (!signal.aborted) update(job, { state: problem ? "failed" : "done", problem });
  job.stop = undefined;
  ended.abort();
}
