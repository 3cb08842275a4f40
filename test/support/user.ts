import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { ClientCapabilities } from "@modelcontextprotocol/sdk/types.js";
import { type Caller, httpClient } from "@shoal/contracts";
import { PERSON_SCOPES } from "@shoal/contracts/access/scopes";
import { tokenSigner } from "@shoal/service/signing";
import { SHOAL_BIN } from "../../infra/local/cluster.ts";
import type { Address } from "./launch.ts";
import { isolatedEnv } from "./scratch.ts";

export type User = ReturnType<typeof userWithToken>;

/** An admin of a fresh space, unless `caller` says otherwise. Spaces keep tests on one server apart. */
export function newUser(server: Address, caller: Partial<Caller> = {}) {
  const claims = {
    space: `test-${randomUUID()}`,
    tokenId: randomUUID(),
    name: "tester",
    scopes: ["admin"],
    ...caller,
  };
  const token = tokenSigner(server.secret).sign({ caller: claims, expiresAt: Date.now() + 24 * 3_600_000 });
  return { ...userWithToken(server, token), space: claims.space };
}

/** A person in the same space as `beside`, with the scopes of an invitation unless `caller` says otherwise. */
export function newPerson(
  server: Address,
  beside: { space: string },
  person: string,
  caller: Partial<Caller> = {},
) {
  return newUser(server, {
    space: beside.space,
    person,
    name: `${person}-laptop`,
    scopes: PERSON_SCOPES,
    ...caller,
  });
}

export function owner(server: Address) {
  return userWithToken(server, server.ownerToken);
}

/** Every way in, for one token: MCP through the SDK's client, `/api`, raw HTTP and the command line. */
export function userWithToken({ url }: Pick<Address, "url">, token: string) {
  const authorization = `Bearer ${token}`;
  let session: Promise<Client> | undefined;

  const http = (path: string, init: RequestInit = {}) =>
    fetch(url + path, { ...init, headers: { authorization, ...init.headers } });

  async function openSession({ path = "/mcp", capabilities = {} as ClientCapabilities } = {}) {
    const client = new Client({ name: "shoal-test", version: "0" }, { capabilities });
    await client.connect(
      new StreamableHTTPClientTransport(new URL(url + path), { requestInit: { headers: { authorization } } }),
    );
    return client;
  }

  /** This user's lasting MCP session. */
  const mcp = () => {
    session ??= openSession();
    return session;
  };

  return {
    url,
    token,
    http,
    mcp,
    openSession,
    post: (path: string, body: unknown, headers = {}) =>
      http(path, {
        method: "POST",
        body: JSON.stringify(body),
        headers: { "content-type": "application/json", ...headers },
      }),
    api: httpClient(async (path, init) => {
      const response = await http(path, { method: "POST", ...init });
      return { status: response.status, text: await response.text() };
    }),
    tool: async (name: string, args: Record<string, unknown> = {}) => callTool(await mcp(), name, args),
    cli: (args: string[], { env, ...options }: CliOptions = {}) =>
      runCli(args, { ...options, env: { SHOAL_URL: url, SHOAL_TOKEN: token, ...env } }),
    close: async () => (await session)?.close(),
  };
}

export async function callTool(client: Client, name: string, args: Record<string, unknown> = {}) {
  const result = await client.callTool({ name, arguments: args });
  const text: string = (result.content as { text: string }[])[0]?.text ?? "";
  return {
    text,
    isError: result.isError === true,
    structured: result.structuredContent,
    get json() {
      return JSON.parse(text);
    },
  };
}

export interface CliOptions {
  env?: NodeJS.ProcessEnv;
  cwd?: string;
  stdin?: string;
}

/** Runs the built `shoal` command. Give `env.HOME` a scratch folder if it is to read or write one. */
export function runCli(args: string[], { env, cwd, stdin }: CliOptions = {}) {
  return new Promise<{ code: number | null; stdout: string; stderr: string }>((resolve) => {
    const options = { env: isolatedEnv("/dev/null", env), cwd, maxBuffer: 256 * 1024 * 1024 };
    const child = execFile(process.execPath, [SHOAL_BIN, ...args], options, (_error, stdout, stderr) =>
      resolve({ code: child.exitCode, stdout, stderr }),
    );
    child.stdin?.end(stdin);
  });
}
