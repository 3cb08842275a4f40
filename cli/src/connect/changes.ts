import { isUtf8 } from "node:buffer";
import {
  accessSync,
  constants,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmdirSync,
  rmSync,
  statSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { waitForLockFile } from "@shoal/config/file-lock";
import { replaceFile } from "@shoal/config/replace-file";
import { failure, ShoalError } from "@shoal/contracts/problem";
import { stateFolder } from "../local/files.ts";
import type { ConfigEntry, ConfigFormat, Trace } from "./formats/format.ts";
import { json } from "./formats/json.ts";
import { toml } from "./formats/toml.ts";
import { whole } from "./formats/whole.ts";

export interface Addition extends ConfigEntry {
  file: string;
  /** What the file must hold besides, if it is new. */
  header?: object;
  /** Holds a token, so only the user may read the file. */
  secret?: boolean;
  /** Left out if the user has a setting of their own in its place. */
  optional?: boolean;
}

/** An addition that was made, with all that it takes to undo it. */
export interface Applied {
  addition: Addition;
  trace: Trace;
  seed: string;
  /** The file's mode before; absent if there was no file. */
  mode?: number;
  /** The folders that were made for it, the deepest first. */
  folders: string[];
  /** An optional addition that was left out, and so is not ours to remove. */
  skipped?: true;
}

interface Content {
  text: string;
  mode?: number;
}

const LOCK_TIMEOUT_MS = 30_000;

export function formatOf({ file, path }: Addition): ConfigFormat {
  if (path.length === 0) return whole;
  return file.endsWith(".toml") ? toml : json;
}

/** Two clients may share a file, so one command at a time edits the clients' files and their records. */
export async function withClientsLocked<Result>(edit: () => Result): Promise<Result> {
  mkdirSync(stateFolder(), { recursive: true, mode: 0o700 });
  const unlock = await waitForLockFile(join(stateFolder(), "clients.lock"), LOCK_TIMEOUT_MS);
  if (!unlock)
    throw failure("busy", "busy", "Another shoal command is editing the clients' files. Try again.");
  try {
    return edit();
  } finally {
    unlock();
  }
}

/** Edits to several files, held in memory until all of them have worked. */
export class PendingEdits {
  readonly #files = new Map<string, Content>();
  readonly #emptied: string[] = [];

  /** Takes out what was `made`, and puts in what is `wanted`. If those agree, the user's changes to our entries stay. */
  replace(made: Applied[], wanted: Addition[]): Applied[] {
    const isSame = isDeepStrictEqual(
      wanted,
      made.map(({ addition }) => addition),
    );
    if (isSame && made.every(({ addition, skipped }) => skipped || this.has(addition))) return made;
    for (const each of made.toReversed()) if (!each.skipped) this.undo(each);
    return wanted.map((addition) => {
      const applied = this.isOverruled(addition) ? skip(addition) : this.add(addition);
      const folders = made.find((each) => each.addition.file === addition.file)?.folders ?? applied.folders;
      return { ...applied, folders };
    });
  }

  private has(addition: Addition): boolean {
    return this.edit(addition, ({ text }, format) => format.find(text, addition) !== undefined);
  }

  /** The user's setting may also have another shape, such as one word for all tools where we would name one. */
  private isOverruled(addition: Addition): boolean {
    try {
      return addition.optional === true && this.has(addition);
    } catch (error) {
      if (error instanceof ShoalError) return true;
      throw error;
    }
  }

  private add(addition: Addition): Applied {
    const { file, secret, header, path, marker } = addition;
    return this.edit(addition, (content, format) => {
      const { mode } = content;
      const seed = format.seed(content.text, header);
      const present = format.find(content.text + seed, addition);
      if (present !== undefined && marker === undefined && !isDeepStrictEqual(present, addition.value))
        throw new SyntaxError(
          path.length > 0
            ? `it has a ${path.join(".")} that shoal connect did not add`
            : "shoal connect did not write it",
        );
      // A config that is shared between machines may hold this very entry already.
      const { text, trace } =
        present === undefined
          ? format.add(content.text + seed, addition)
          : { text: content.text, trace: { depth: path.length } };
      Object.assign(content, { text, mode: secret ? 0o600 : (mode ?? 0o600) });
      return { addition, trace, seed, mode, folders: missingFolders(dirname(file)) };
    });
  }

  private undo({ addition, trace, seed, mode, folders }: Applied): void {
    this.edit(addition, (content, format) => {
      if (content.mode === undefined) return;
      const text = format.remove(content.text, addition, trace);
      content.text = seed && text.endsWith(seed) ? text.slice(0, -seed.length) : text;
      if (mode === undefined ? content.text === "" : addition.secret) content.mode = mode;
    });
    this.#emptied.push(...folders);
  }

  write(): void {
    const changed = [...this.#files].filter(([file, content]) => !isDeepStrictEqual(content, read(file)));
    for (const [file, { text, mode }] of changed) {
      if (mode === undefined) rmSync(file);
      else replaceFile(existsSync(file) ? realpathSync(file) : file, text, mode);
    }
    for (const folder of this.#emptied.sort().reverse())
      if (existsSync(folder) && readdirSync(folder).length === 0) rmdirSync(folder);
  }

  private edit<Result>(
    addition: Addition,
    change: (content: Content, format: ConfigFormat) => Result,
  ): Result {
    const { file } = addition;
    try {
      const content = this.#files.get(file) ?? read(file);
      this.#files.set(file, content);
      return change(content, formatOf(addition));
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error;
      const message = `Cannot edit ${file}: ${error.message}. Nothing was changed. Fix that, and try again.`;
      throw failure("invalid", "invalid_client_config", message);
    }
  }
}

function skip(addition: Addition): Applied {
  return { addition, trace: { depth: 0 }, seed: "", folders: [], skipped: true };
}

function read(file: string): Content {
  if (!existsSync(file)) return { text: "", mode: undefined };
  accessSync(file, constants.W_OK);
  const bytes = readFileSync(file);
  if (!isUtf8(bytes)) throw new SyntaxError("it is not UTF-8");
  return { text: bytes.toString(), mode: statSync(file).mode & 0o777 };
}

function missingFolders(folder: string): string[] {
  return existsSync(folder) ? [] : [folder, ...missingFolders(dirname(folder))];
}
