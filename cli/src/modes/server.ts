import type { AddressInfo } from "node:net";
import { type Config, configFolder, defaultConfigFile, defaultDataFolder, loadConfig } from "@shoal/config";
import { failure } from "@shoal/contracts";
import type { UploadImporter } from "@shoal/gateway";
import type { Logger } from "@shoal/service/logger";
import type { FastifyInstance } from "fastify";
import { uploadImporter } from "../import/upload/importer.ts";
import { stateFolder } from "../local/files.ts";

const ALL_INTERFACES = ["0.0.0.0", "::"];

export interface ServerOptions {
  port: number;
  host: string;
  config?: string;
  logLevel: string;
}

export interface Basics {
  config: Config;
  configFile?: string;
  logger: Logger;
  allowedHosts: string[];
  ownPaths: string[];
  importUpload: UploadImporter;
}

/** What every kind of server process starts from. */
export function basicsOf(
  { config: configFile, data, host }: ServerOptions & { data?: string },
  logger: Logger,
): Basics {
  const config = loadConfig(configFile);
  const fromEnvironment = process.env.SHOAL_ALLOWED_HOSTS?.split(",").map((name) => name.trim()) ?? [];
  const allowedHosts = [...config.allowedHosts, ...fromEnvironment, hostInUrl(host)];
  const ownPaths = [
    configFile ?? defaultConfigFile(),
    configFolder(),
    data ?? defaultDataFolder(),
    stateFolder(),
  ];
  return { config, configFile, logger, allowedHosts, ownPaths, importUpload: uploadImporter(config.import) };
}

export async function listen(app: FastifyInstance, options: ServerOptions): Promise<string> {
  const { port, host } = options;
  await app.listen({ port, host }).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== "EADDRINUSE") throw error;
    throw failure(
      "conflict",
      "port_in_use",
      `Port ${port} is in use. Choose another with --port or SHOAL_PORT.`,
    );
  });
  return urlOf(app, options);
}

/** The URL that reaches a listening server from this machine. */
export function urlOf(app: FastifyInstance, { host }: ServerOptions): string {
  return `http://${hostInUrl(host)}:${(app.server.address() as AddressInfo).port}`;
}

function hostInUrl(host: string): string {
  if (ALL_INTERFACES.includes(host)) return "127.0.0.1";
  return host.includes(":") ? `[${host}]` : host;
}
