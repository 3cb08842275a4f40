import { existsSync, statSync } from "node:fs";
import { z } from "zod";
import { invalidConfig } from "./invalid.ts";
import { defaultConfigFile } from "./paths.ts";
import { type Config, configSchema } from "./schema.ts";
import { readYaml } from "./yaml.ts";

/** Reads `file`, which must exist, or else the user's own config file, which need not. */
export function loadConfig(file?: string): Config {
  const path = file ?? defaultConfigFile();
  const exists = existsSync(path);
  if (file && !exists) throw invalidConfig(path, "there is no such file");
  return checkConfig(path, withoutEmptySections((exists && readYaml(path)) || {}));
}

/** Gives the file's content as of each call. While the file is not valid, the last valid content holds. */
export function followConfig(file: string | undefined, atStart: Config): () => Config {
  let config = atStart;
  let readAt: bigint | undefined;
  return () => {
    try {
      const changedAt = statSync(file ?? defaultConfigFile(), { bigint: true }).ctimeNs;
      if (changedAt !== readAt) config = loadConfig(file);
      readAt = changedAt;
    } catch {
      // `shoal status` says what is wrong with it.
    }
    return config;
  };
}

/** A section whose entries are all commented out reads as null. */
function withoutEmptySections(content: unknown): unknown {
  if (!(content instanceof Object) || Array.isArray(content)) return content;
  return Object.fromEntries(Object.entries(content).filter(([, section]) => section !== null));
}

const namingKnownKeys: z.core.$ZodErrorMap = (issue) => {
  if (issue.code !== "unrecognized_keys" || !(issue.inst instanceof z.ZodObject)) return undefined;
  return `${issue.keys.join(", ")} is not one of ${Object.keys(issue.inst.shape).join(", ")}`;
};

export function checkConfig(path: string, content: unknown): Config {
  const parsed = configSchema.safeParse(content, { error: namingKnownKeys });
  if (parsed.success) return parsed.data;
  const faults = parsed.error.issues.map(
    (issue) => `${issue.path.join(".") || "top level"}: ${issue.message}`,
  );
  throw invalidConfig(path, faults.join("; "));
}
