// Agents hand credentials to each other, so the swarm cannot simply mask them as memory does.
// It seals each inside its mask, `[masked:api-key#…]`, and opens it for whoever has to act on it.
import { createCipheriv, createDecipheriv, createHmac } from "node:crypto";
import { hasScope } from "@shoal/contracts";
import { Masker } from "@shoal/contracts/mask";
import { MAX_MESSAGE_CHARS } from "@shoal/contracts/swarm/operations";
import { withoutCredentials } from "@shoal/contracts/swarm/seals";
import type { Call } from "@shoal/service";

/** A message of nothing but the shortest credentials grows by less than this. */
export const MAX_SEALED_MESSAGE_CHARS = 10 * MAX_MESSAGE_CHARS;

/** Key wrap (RFC 5649). It needs no nonce, so equal texts stay equal once sealed. */
const CIPHER = "id-aes256-wrap-pad";
const STANDARD_IV = Buffer.from("a65959a6", "hex");
/** The cipher gives at least 16 bytes. */
const SEAL = /\[masked:([a-z-]+)#([\w-]{22,})\]/g;

export type Reveal = (text: string) => string;

/** Seals and opens one space's credentials. The key comes from the server's secret, which no backup holds. */
export class Credentials {
  readonly #masker = new Masker((kind, credential) => `[masked:${kind}#${this.encrypt(credential)}]`);

  #key?: Buffer;

  constructor(
    private readonly secret: string,
    private readonly space: string,
  ) {}

  /** Takes any JSON value. */
  seal<Value>(value: Value): Value {
    return this.#masker.value(value);
  }

  readonly open: Reveal = (text) => {
    const opened = text.replace(SEAL, (_, kind, sealed) => this.decrypt(sealed) ?? `[masked:${kind}]`);
    // One credential may lie in another, as a key does in a URL's password.
    return opened === text ? text : this.open(opened);
  };

  private get key(): Buffer {
    this.#key ??= createHmac("sha256", this.secret).update(`swarm credentials.${this.space}`).digest();
    return this.#key;
  }

  private encrypt(credential: string): string {
    const cipher = createCipheriv(CIPHER, this.key, STANDARD_IV);
    return Buffer.concat([cipher.update(credential), cipher.final()]).toString("base64url");
  }

  /** Nothing if it was sealed for another space, or by another server. */
  private decrypt(sealed: string): string | undefined {
    try {
      const decipher = createDecipheriv(CIPHER, this.key, STANDARD_IV);
      return Buffer.concat([decipher.update(sealed, "base64url"), decipher.final()]).toString();
    } catch {
      return undefined;
    }
  }
}

/** What everybody but the recipient is shown. */
export const masked: Reveal = withoutCredentials;

/** Opens credentials for the recipient of a message or a task, unless its token cannot act in the swarm. */
export function revealFor({ caller, space }: Call, secret: string): Reveal {
  return hasScope(caller, "swarm:write") ? new Credentials(secret, space).open : masked;
}
