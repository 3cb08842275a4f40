import { join } from "node:path";
import { stateFolder } from "../local/files.ts";
import { contentOf } from "../remote.ts";

/** What imports on this machine have learnt. It holds paths and names, and no text of a conversation. */
export function stateFile(name: "folders" | "followed" | "ledger" | "repositories" | "rules"): string {
  return join(stateFolder(), "import", `${name}.json`);
}

/** One that is missing or damaged reads as empty. */
export function readStateFile<State>(path: string): Partial<State> {
  try {
    return { ...JSON.parse(contentOf(path)) };
  } catch {
    return {};
  }
}

export async function writeStateFile(path: string, state: object): Promise<void> {
  const content = JSON.stringify(state);
  if (content === contentOf(path)) return;
  const { replaceFile } = await import("@shoal/config/replace-file");
  try {
    replaceFile(path, content);
  } catch (error) {
    // A read-only home folder should not fail the import. Everything but the saved rules can be worked out again.
    if (path === stateFile("rules")) console.error(`Could not save ${path}: ${(error as Error).message}`);
  }
}
