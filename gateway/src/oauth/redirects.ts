// Where the consent page may send a browser with a code.
import { LOOPBACK_HOSTS } from "@shoal/service/http/hosts";

/**
 * MCP allows only https and loopback, but Cursor and extensions such as Cline sign in through their editor's scheme.
 * Other schemes stay out: some run code, and some hand their address on to a site that the consent page never named.
 */
const APP_SCHEMES = ["cursor:", "kiro:", "vscode:", "vscode-insiders:", "warp:", "windsurf:"];

export const REDIRECT_RULE = `A redirect URI must be https, http on localhost, or an editor's (${APP_SCHEMES.join(" ")}), with no fragment and no user name.`;

export function isUsable(uri: string): boolean {
  // A browser would mend spaces and backslashes, and so go to another address than the one that was compared.
  if (!/^[a-z-]+:\/\/[!-~]+$/.test(uri) || /[#\\]/.test(uri)) return false;
  const url = URL.parse(uri);
  if (!url?.host || url.username || url.password) return false;
  return url.protocol === "https:" || isHttpLoopback(url) || APP_SCHEMES.includes(url.protocol);
}

/** Whether it leads to a program on the browser's own computer. */
export function isLocal(uri: string): boolean {
  const { protocol, hostname } = new URL(uri);
  return APP_SCHEMES.includes(protocol) || LOOPBACK_HOSTS.includes(hostname);
}

/** The match is exact, but for the port on loopback, which a program learns only when it runs (RFC 8252). */
export function isAmong(listed: readonly string[], uri: string): boolean {
  return isUsable(uri) && listed.map(withoutLoopbackPort).includes(withoutLoopbackPort(uri));
}

/** It cuts the text, since parsing would also make addresses equal that are spelt differently. */
function withoutLoopbackPort(uri: string): string {
  return isHttpLoopback(new URL(uri)) ? uri.replace(/^(http:\/\/[^/?]+?):\d+(?=[/?]|$)/, "$1") : uri;
}

function isHttpLoopback({ protocol, hostname }: URL): boolean {
  return protocol === "http:" && LOOPBACK_HOSTS.includes(hostname);
}
