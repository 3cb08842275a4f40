import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { chownSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import getPort from "get-port";
import { locate } from "./binaries.ts";
import { Child } from "./child.ts";

const NOBODY = 65534;
const NATS_CONFIG = fileURLToPath(new URL("../nats.conf", import.meta.url));

export interface Backend {
  url: string;
  /** Absent where it runs in a container. */
  process?: Child;
  stop(): Promise<unknown>;
}

/** Starts a native Postgres on loopback, with its files in `folder`, which is made on first use. */
export async function startPostgres(
  folder: string,
  password: string = randomUUID(),
): Promise<Required<Backend>> {
  const { folder: programs, env } = locate("initdb");
  const user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined;
  const options = { env, cwd: folder, ...user };
  const data = join(folder, "data");
  if (!existsSync(data)) {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const passwordFile = join(folder, "password");
    writeFileSync(passwordFile, password, { mode: 0o600 });
    if (user) for (const path of [folder, passwordFile]) chownSync(path, user.uid, user.gid);
    const flags = [
      "--username=shoal",
      `--pwfile=${passwordFile}`,
      "--auth=scram-sha-256",
      "--encoding=UTF8",
      "--locale=C",
      // As in PGlite. Under C alone the index of names would know only ASCII letters.
      `--lc-ctype=${process.platform === "linux" ? "C.UTF-8" : "en_US.UTF-8"}`,
    ];
    await promisify(execFile)(join(programs, "initdb"), [data, ...flags], options);
  }
  const port = await getPort({ host: "127.0.0.1" });
  const settings = [
    "listen_addresses=127.0.0.1",
    `port=${port}`,
    "unix_socket_directories=",
    "max_connections=200",
    "shared_buffers=256MB",
  ];
  const server = await new Child({
    command: join(programs, "postgres"),
    args: ["-D", data, ...settings.flatMap((setting) => ["-c", setting])],
    ready: /ready to accept connections/,
    stopSignal: "SIGINT",
    ...options,
  }).start();
  return {
    url: `postgres://shoal:${password}@127.0.0.1:${port}/postgres`,
    process: server,
    stop: () => server.stop(),
  };
}

/** Starts a native NATS server on loopback. Whoever reaches the bus can act as anyone, so it wants a password. */
export async function startNats(
  extraArgs: string[] = [],
  password: string = randomUUID(),
): Promise<Required<Backend>> {
  const { folder, env } = locate("nats-server");
  const port = await getPort({ host: "127.0.0.1" });
  const server = await new Child({
    command: join(folder, "nats-server"),
    args: ["--config", NATS_CONFIG, "--addr", "127.0.0.1", "--port", String(port), ...extraArgs],
    ready: /Server is ready/,
    env: { ...env, NATS_PASSWORD: `p${password}` },
  }).start();
  return { url: `nats://shoal:p${password}@127.0.0.1:${port}`, process: server, stop: () => server.stop() };
}
