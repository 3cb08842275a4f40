import type { Client } from "@shoal/contracts/client";
import type { Visibility } from "@shoal/contracts/memory/events";
import { connect } from "../client/connect.ts";
import type { ClientOptions } from "../commands/declare.ts";
import { oneLine, print } from "../terminal/output.ts";
import { repoNamed } from "./selection.ts";

interface ShareOptions extends ClientOptions {
  repo?: string;
  notes?: boolean;
  undo?: boolean;
  dryRun?: boolean;
}

/** Shares one thing, or a repository's sessions or notes. With nothing named, it tells what is shared. */
export async function share(id: string | undefined, options: ShareOptions): Promise<void> {
  const call = await connect(options);
  const visibility: Visibility = options.undo ? "private" : "shared";
  const repo = repoNamed(options.repo);
  const request = { visibility, dry_run: options.dryRun };

  if (id !== undefined) {
    const reply = await call("memory_share", { id, visibility });
    if (reply.copies)
      console.error(`These repeat some of its lines, and are still shared: ${reply.copies.join(" ")}`);
    const done = options.undo
      ? "Taken back."
      : `Shared, with its earlier texts. This takes it back: shoal share ${id} --undo`;
    return print(reply, options, ({ changed }) => (changed ? done : `It was ${visibility} already.`));
  }
  if (options.notes) {
    const reply = await call("memory_share_notes", { repo, ...request });
    return print(reply, options, () => describeTally("Notes", reply, options));
  }
  if (repo === undefined) return showShared(call, options);
  const reply = await call("memory_share_repo", { repo, ...request });
  const future = `Your new sessions there ${options.dryRun ? "would" : "will"} be ${visibility}.`;
  print(
    reply,
    options,
    () => `${describeTally(`Sessions of ${oneLine(reply.repo)}`, reply, options)}\n${future}`,
  );
}

function describeTally(
  things: string,
  { changed, withheld }: { changed: number; withheld: number },
  { undo, dryRun }: ShareOptions,
): string {
  const done = `${things} ${dryRun ? "that would be " : ""}${undo ? "taken back" : "shared"}: ${changed}.`;
  return withheld > 0 ? `${done} Kept private, as you chose: ${withheld}.` : done;
}

async function showShared(call: Client, options: ClientOptions): Promise<void> {
  const [{ repos }, { conversations, notes }] = await Promise.all([
    call("memory_shared_repos", {}),
    call("memory_stats", { mine: true, visibility: "shared" }),
  ]);
  const lines = [
    `You share conversations: ${conversations}, and notes: ${notes}. To list them: shoal list --mine --shared`,
    ...repos.map((repo) => `You share every session of ${oneLine(repo)}.`),
  ];
  print({ conversations, notes, repos }, options, () => lines.join("\n"));
}
