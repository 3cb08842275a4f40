export type JobName = "server" | "watcher";

export interface AutostartJob {
  name: JobName;
  description: string;
  command: readonly string[];
  env: Record<string, string>;
}

/** A system's way to run a user's programs from login on. A job that is stopped stays so. */
export interface Manager {
  fileOf(job: JobName): string;
  render(job: AutostartJob): string;
  /** The commands that enable and start a job whose file is in place. */
  start(job: AutostartJob): string[][];
  stop(job: JobName): string[][];
  restart(job: JobName): string[][];
}

export const RESTART_SECONDS = 10;
