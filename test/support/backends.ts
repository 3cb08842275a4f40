import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { type Backend, startNats, startPostgres } from "../../infra/local/backends.ts";
import { scratchFolder } from "./scratch.ts";

function dockerAnswers() {
  try {
    execFileSync("docker", ["info"], { stdio: "ignore", timeout: 10_000 });
    return true;
  } catch {
    return false;
  }
}

/** A throw-away Postgres: a container where Docker answers, else native. Tests that signal it ask for native. */
export async function testPostgres({ native = false } = {}): Promise<Backend> {
  if (native || !dockerAnswers()) {
    const scratch = scratchFolder();
    const postgres = await startPostgres(join(scratch.path, "postgres"));
    return { ...postgres, stop: () => postgres.stop().then(scratch.remove) };
  }
  const { PostgreSqlContainer } = await import("@testcontainers/postgresql");
  const container = await new PostgreSqlContainer("postgres:17-alpine")
    .withCommand(["postgres", "-c", "max_connections=200"])
    .start();
  return { url: container.getConnectionUri(), stop: () => container.stop() };
}

export async function testNats({ native = false } = {}): Promise<Backend> {
  if (native || !dockerAnswers()) return startNats();
  const { NatsContainer } = await import("@testcontainers/nats");
  const container = await new NatsContainer("nats:2.14-alpine")
    .withCopyContentToContainer([{ content: "max_payload: 8MB", target: "/shoal.conf" }])
    .withArg("--config", "/shoal.conf")
    .start();
  const { servers, user, pass } = container.getConnectionOptions();
  return { url: `nats://${user}:${pass}@${servers}`, stop: () => container.stop() };
}
