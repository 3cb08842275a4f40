import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { auth, computeScopeUnion } from "@modelcontextprotocol/client";
import { configFolder } from "@shoal/config/paths";
import { replaceFile } from "@shoal/config/replace-file";
import { httpFetch } from "@shoal/http";
import { jsonDigest } from "../../digest.ts";
import { type Credentials, providerFor } from "./provider.ts";

const REFRESH_TIMEOUT_MS = 30_000;
const MAX_SCOPE_CHARS = 8000;

/** A server's OAuth login. It is filed by URL, so an edit of the config cannot send its tokens elsewhere. */
export class StoredLogin {
  readonly file: string;
  /** Apart from `file`, so that a gateway which notes a scope cannot overwrite another's new tokens. */
  readonly #scopeFile: string;
  #refreshing?: Promise<void>;

  constructor(private readonly url: string) {
    this.file = join(configFolder(), "upstream-logins", `${jsonDigest(url).slice(0, 32)}.json`);
    this.#scopeFile = `${this.file}.scope`;
  }

  /** Read anew each time: the command line and other gateways write the file too. */
  accessToken(): string | undefined {
    return this.read()?.tokens?.access_token;
  }

  /** A token to use instead of one that was refused, if there can be one without the user. */
  async replace(refused: string): Promise<string | undefined> {
    if (this.accessToken() === refused) {
      this.#refreshing ??= this.refresh()
        .catch(() => {})
        .finally(() => {
          this.#refreshing = undefined;
        });
      await this.#refreshing;
    }
    const token = this.accessToken();
    return token === refused ? undefined : token;
  }

  /** The scopes that the server has found lacking since the last login. */
  lackingScope(): string | undefined {
    return existsSync(this.#scopeFile) ? readFileSync(this.#scopeFile, "utf8") : undefined;
  }

  /** Only the user can grant more, so it is kept for the next login. */
  noteLackingScope(scope: string): void {
    const known = this.lackingScope();
    const all = computeScopeUnion(known, scope);
    if (all && all !== known && all.length <= MAX_SCOPE_CHARS) replaceFile(this.#scopeFile, all);
  }

  private save(credentials: Credentials): void {
    replaceFile(this.file, JSON.stringify(credentials));
  }

  /** Keeps a new login in place of all that came before it. */
  renew(credentials: Credentials): void {
    this.save(credentials);
    rmSync(this.#scopeFile, { force: true });
  }

  /** False if there was none. */
  remove(): boolean {
    const existed = existsSync(this.file);
    for (const file of [this.file, this.#scopeFile]) rmSync(file, { force: true });
    return existed;
  }

  private async refresh(): Promise<void> {
    const credentials = this.read();
    if (!credentials?.tokens?.refresh_token) return;
    const signal = AbortSignal.timeout(REFRESH_TIMEOUT_MS);
    const result = await auth(
      providerFor(credentials, () => {}),
      { serverUrl: this.url, fetchFn: (url, init) => httpFetch(url, { ...init, signal }) },
    );
    if (result === "AUTHORIZED") this.save(credentials);
  }

  /** A damaged file counts as no login, which the next login mends. */
  read(): Credentials | undefined {
    try {
      return existsSync(this.file) ? JSON.parse(readFileSync(this.file, "utf8")) : undefined;
    } catch {
      return undefined;
    }
  }
}
