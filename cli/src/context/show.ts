import { clientOf, remoteServer } from "../client/connect.ts";
import type { ClientOptions } from "../commands/declare.ts";
import { Deadline } from "../hooks/deadline.ts";
import { DataFolder } from "../local/data-folder.ts";
import { repoOf } from "../repo.ts";
import { print, printable } from "../terminal/output.ts";

/** People call this from their own start-up hooks, so it has a short time limit and never exits with an error. */
export async function showContext(options: ClientOptions): Promise<void> {
  const deadline = new Deadline(true);
  const context = await Promise.race([recall(options, deadline), deadline.passed]).catch((error: Error) => {
    console.error(`shoal: Nothing recalled. ${printable(error.message)}`);
    return "";
  });
  print({ context }, options, () => context);
  process.stdout.write("", () => process.exit(0));
}

async function recall(options: ClientOptions, deadline: Deadline): Promise<string> {
  const remote = remoteServer(options);
  const url = await deadline.urlOf(remote ?? { data: options.data });
  if (!url) return "";
  const call = clientOf(remote ?? { url, token: new DataFolder(options.data).ownerToken() });
  return (await call("memory_context", { repo: repoOf(process.cwd()) })).text;
}
