import { warn } from "../terminal/display.ts";
import { backUpIfOld, updateFile } from "./file.ts";
import { type ChatHistory, CLEARED_LINE, type StoredMessage, withTitle } from "./format.ts";
import { mergeLines } from "./merge.ts";
import type { HistoryChoice } from "./select.ts";

const NEW_FILE = ['{"_meta":{"titleLocked":false}}'];

interface Output {
  path: string;
  /** How many of the chat's lines the file has been given. */
  saved: number;
  /** The title that it has been given. */
  title?: string;
  /** Nobody asked for this copy, so the chat goes on if it cannot be written. */
  automatic?: boolean;
}

/** A chat's messages, and the files that it is saved to as they arrive. */
export class Transcript {
  messages: StoredMessage[];
  title: string | undefined;
  readonly #lines: string[];
  #outputs: Output[];
  /** The system prompt and the added user prompts, which `/clear` keeps. */
  readonly #opening: StoredMessage[];
  #unwritten: StoredMessage[];
  #turnStart = Infinity;

  constructor(
    opening: StoredMessage[],
    private readonly loaded: (ChatHistory & { path: string }) | undefined,
    { save, autoSave }: HistoryChoice,
  ) {
    const earlier = loaded?.messages ?? [];
    const system = earlier.filter(({ role }) => role === "system");
    this.#opening = system.length > 0 ? system : opening;
    this.#unwritten = earlier.length > 0 ? [] : opening;
    this.#lines = [...(loaded?.lines.length ? loaded.lines : NEW_FILE)];
    this.messages = system.length > 0 ? [...earlier] : [...opening, ...earlier];
    this.title = loaded?.title;
    this.#outputs = save.map((path) => this.#output(path));
    if (autoSave) this.#outputs.push({ ...this.#output(autoSave), automatic: true });
  }

  async add(message: StoredMessage): Promise<void> {
    this.#lines.push(...this.#unwritten.map((each) => JSON.stringify(each)));
    this.#unwritten = [];
    if (message.role === "user") this.#turnStart = this.#lines.length;
    this.#lines.push(JSON.stringify(message));
    this.messages.push(message);
    await this.#saveAll();
  }

  async clear(): Promise<void> {
    this.messages = [...this.#opening];
    this.#turnStart = Infinity;
    this.#lines.push(CLEARED_LINE);
    await this.#saveAll();
  }

  async setTitle(title: string): Promise<void> {
    this.title = title;
    await this.#saveAll();
  }

  async saveNowTo(path: string): Promise<void> {
    const known = this.#outputs.find((each) => each.path === path);
    const output = known ?? this.#output(path);
    await this.#save(output);
    if (!known) this.#outputs.push(output);
  }

  /** A chat with no turns still writes the files that were asked for. */
  async finish(): Promise<void> {
    for (const output of this.#outputs) if (!output.automatic && output.saved === 0) await this.#save(output);
  }

  #output(path: string): Output {
    return {
      path,
      saved: path === this.loaded?.path ? this.loaded.lines.length : 0,
      title: this.loaded?.title,
    };
  }

  async #saveAll(): Promise<void> {
    for (const output of this.#outputs) {
      await this.#save(output).catch((error: Error) => {
        if (!output.automatic) throw error;
        warn(`No copy of this chat is kept: ${error.message}`);
        this.#outputs = this.#outputs.filter((each) => each !== output);
      });
    }
  }

  async #save(output: Output): Promise<void> {
    const { path, saved, title } = output;
    await updateFile(path, (inFile) => {
      const backup = saved === 0 && inFile.length > 0 && backUpIfOld(path);
      if (backup) warn(`${path} is replaced. What it held is in ${backup}.`);
      const lines = mergeLines(backup ? [] : inFile, {
        lines: this.#lines,
        saved,
        turnStart: this.#turnStart,
      });
      return this.title && this.title !== title ? withTitle(lines, this.title) : lines;
    });
    Object.assign(output, { saved: this.#lines.length, title: this.title });
  }
}
