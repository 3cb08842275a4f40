import {
  chmodSync,
  existsSync,
  mkdirSync,
  readFileSync,
  rmSync,
  statSync,
  watch,
  writeFileSync,
} from "node:fs";
import { hostname } from "node:os";
import { join, resolve } from "node:path";
import { replaceFile } from "@shoal/config/replace-file";
import { failure } from "@shoal/contracts/problem";
import { readState } from "./files.ts";
import { checkedSecret } from "./secrets.ts";
import { type LockHolder, runningServerOf, type ServerRecord } from "./server-record.ts";

/**
 * The prefix of stored tokens, so that the masker knows these too. It is repeated, since importing it would slow
 * every start.
 */
const SECRET_PREFIX = "shoal_";

/** The permission bits of the group and of others, and the bit that marks a folder which all users share. */
const [NOT_OWNER, STICKY] = [0o077, 0o1000];
const OWN_ENTRIES = ["token", "secret", "server.json", "server.log", "postgres", "backups", "cache"];

export const GATEWAY_PORT = 7465;

/** The variable by which `shoal restore` tells a server what it is started for. */
export const FOR_RESTORE = "SHOAL_FOR_RESTORE";

/** Embedded mode's folder: the database, the secrets, and a record of the server that runs on it. */
export class DataFolder {
  readonly path: string;

  constructor(path: string) {
    this.path = resolve(path);
  }

  file(name: string): string {
    return join(this.path, name);
  }

  /** Makes it if need be, and private whatever it was. */
  create(): void {
    mkdirSync(this.path, { recursive: true, mode: 0o700 });
    if (statSync(this.path).mode & STICKY) {
      const message = `All users share ${this.path}, so it cannot be made private. Give --data a folder inside it.`;
      throw failure("invalid", "invalid_setting", message);
    }
    // Windows has no such modes. There the user's profile folder is what keeps others out.
    if (process.platform === "win32") return;
    for (const path of [this.path, ...OWN_ENTRIES.map((name) => this.file(name))]) {
      const mode = statSync(path, { throwIfNoEntry: false })?.mode ?? 0;
      if (mode & NOT_OWNER) chmodSync(path, mode & 0o700);
    }
  }

  /** For the files that a service derives from its log. */
  cacheOf(service: string): string {
    const path = join(this.file("cache"), service);
    mkdirSync(path, { recursive: true, mode: 0o700 });
    return path;
  }

  /** The first call creates the secret, so it must come from the holder of the folder's lock. */
  secret(name: "token" | "secret"): string {
    if (!existsSync(this.file(name))) {
      const random = Buffer.from(crypto.getRandomValues(new Uint8Array(32))).toString("hex");
      replaceFile(this.file(name), `${SECRET_PREFIX}${random}\n`);
    }
    const remedy = "Put it back from a copy, or delete the file, and Shoal makes a new one.";
    return checkedSecret(readFileSync(this.file(name), "utf8"), this.file(name), remedy);
  }

  ownerToken(): string {
    if (process.env.SHOAL_TOKEN) return process.env.SHOAL_TOKEN;
    return readFileSync(this.file("token"), "utf8").trim();
  }

  announce(server: ServerRecord): void {
    const settings = Object.entries(process.env).filter(
      ([name]) => name.startsWith("SHOAL_") && name !== FOR_RESTORE,
    );
    const background = process.env.SHOAL_BACKGROUND ? Object.fromEntries(settings) : undefined;
    replaceFile(this.file("server.json"), JSON.stringify({ ...server, host: hostname(), background }));
  }

  /** For a server that holds the lock but takes no calls, as it starts or stops. `shoal stop` can still find it. */
  announceProcess(): void {
    // A request to stop that is still there was meant for an earlier process with this pid, or has been obeyed.
    this.withdrawStopRequest(process.pid);
    replaceFile(
      this.file("server.json"),
      JSON.stringify({ pid: process.pid, host: hostname() } satisfies LockHolder),
    );
  }

  /** Asks the server with this pid to stop. On Windows, any signal would kill it in the middle of its calls. */
  requestStop(pid: number): void {
    writeFileSync(this.file(`stop-${pid}`), "");
  }

  /** Only Windows needs this way. A request that came while the server started counts too. */
  onStopRequest(stop: () => void): void {
    if (process.platform !== "win32") return;
    const request = this.file(`stop-${process.pid}`);
    const look = (): void => {
      if (existsSync(request)) stop();
    };
    watch(this.path, { persistent: false }, look);
    look();
  }

  withdrawStopRequest(pid: number): void {
    rmSync(this.file(`stop-${pid}`), { force: true });
  }

  holder(): LockHolder | undefined {
    return readState(this.file("server.json"));
  }

  runningServer(): Promise<ServerRecord | undefined> {
    return runningServerOf(this.path);
  }
}
