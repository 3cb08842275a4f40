import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";

const MAX_SESSIONS = 500;

interface Line {
  /** Tells one run of a hook from another. */
  run?: string;
  shown?: string[];
  contextDue?: boolean;
  transcriptSize?: number;
  /** How much of the transcript has been searched for a member key. */
  searchedForKey?: number;
  memberKey?: string;
  /** The position of the last message that was shown and is not yet marked as read. */
  mailShown?: number;
  /** The last hook at the end of a turn held it open. */
  heldTurn?: boolean;
  exclusion?: { folder: string; applies: boolean };
}

/**
 * What the hooks have shown one session, as ids and never as text. A client may run several hooks at once,
 * so the file is only appended to, and the first line that names an id wins it.
 */
export class SessionLog {
  readonly #run = `${process.pid}-${Math.random()}`;
  readonly #file?: string;
  #lines: Line[];

  /** Without a session's id, nothing outlives the run. */
  constructor(
    private readonly folder: string,
    session: string | undefined,
  ) {
    this.#file = session && join(folder, `${Buffer.from(session).toString("hex").slice(-240)}.jsonl`);
    this.#lines = this.read();
  }

  get shown(): string[] {
    return [...new Set(this.#lines.flatMap(({ shown = [] }) => shown))];
  }

  latest<Key extends keyof Line>(key: Key): Line[Key] {
    return this.#lines.findLast((line) => key in line)?.[key];
  }

  append(line: Line): void {
    this.#lines.push(line);
    if (!this.#file) return;
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    // The line break comes first, so that a line which a crash cut short spoils no other.
    appendFileSync(this.#file, `\n${JSON.stringify({ run: this.#run, ...line })}`, { mode: 0o600 });
  }

  /** Records `ids` as shown. False if another hook has claimed one of them since this one read the log. */
  claim(ids: string[]): boolean {
    const known = new Set(this.shown);
    this.append({ shown: ids });
    const lines = this.read();
    const earlier = lines.slice(
      0,
      Math.max(
        0,
        lines.findLastIndex(({ run }) => run === this.#run),
      ),
    );
    return !earlier.some(({ shown = [] }) => shown.some((id) => ids.includes(id) && !known.has(id)));
  }

  /** Once there are too many logs, removes the half that has been idle longest. */
  prune(): void {
    const files = existsSync(this.folder) ? readdirSync(this.folder) : [];
    if (files.length <= MAX_SESSIONS) return;
    const byAge = files
      .map((name) => join(this.folder, name))
      .map((file) => ({ file, at: statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0 }))
      .sort((a, b) => b.at - a.at);
    for (const { file } of byAge.slice(MAX_SESSIONS / 2)) rmSync(file, { force: true });
  }

  private read(): Line[] {
    if (!this.#file || !existsSync(this.#file)) return [];
    return readFileSync(this.#file, "utf8")
      .split("\n")
      .flatMap((line) => {
        try {
          return JSON.parse(line);
        } catch {
          return [];
        }
      });
  }
}
