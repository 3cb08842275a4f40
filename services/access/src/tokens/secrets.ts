import { createHmac, randomBytes } from "node:crypto";
import { hashToken, TOKEN_PREFIX } from "@shoal/contracts/access/secrets";

export interface Minted {
  hash: string;
  /** The secret is derived from it and the server's, so a retry gets the same one though no receipt holds it. */
  nonce: string;
}

/** Makes tokens, or invitations' codes. Both have one shape, so whatever masks a token masks a code. */
export class Secrets {
  constructor(
    private readonly serverSecret: string,
    private readonly purpose: "stored token" | "invitation",
  ) {}

  mint(): Minted {
    const nonce = randomBytes(32).toString("base64url");
    return { nonce, hash: hashToken(this.reveal(nonce)) };
  }

  reveal(nonce: string): string {
    return (
      TOKEN_PREFIX + createHmac("sha256", this.serverSecret).update(`${this.purpose}.${nonce}`).digest("hex")
    );
  }
}
