import { hasScope } from "@shoal/contracts/caller";
import type { Client } from "@shoal/contracts/client";
import { failure } from "@shoal/contracts/problem";
import { connect } from "../client/connect.ts";
import { isForeignId } from "../client/refusals.ts";
import type { ClientOptions } from "../commands/declare.ts";
import { print, printable } from "../terminal/output.ts";
import { type SelectionOptions, selectionOf } from "./selection.ts";

const ERASERS = ["memory_erase", "think_erase", "swarm_erase", "record_erase"] as const;

export async function forget(id: string, options: ClientOptions): Promise<void> {
  const call = await connect(options);
  const forgotten = await call("memory_forget", { id });
  warnOfCopies(forgotten);
  print(
    forgotten,
    options,
    ({ erase_at }) => `Forgotten. Until ${erase_at}, this brings it back: shoal undo-forget ${id}`,
  );
}

export async function undoForget(id: string, options: ClientOptions): Promise<void> {
  const call = await connect(options);
  print(await call("memory_restore", { id }), options, () => "Restored.");
}

export async function erase(
  id: string | undefined,
  options: SelectionOptions & { yes?: boolean; workspace?: string },
): Promise<void> {
  const call = await connect(options);
  const selection = selectionOf(options);
  if (id === undefined) {
    const { matched } = await call("memory_erase", { ...selection, dry_run: true });
    // A subfolder stands for its whole repository, which may be more than was meant.
    const where = selection.repo === options.repo ? "" : ` of ${printable(selection.repo ?? "")}`;
    console.error(`Conversations and notes${where} that match: ${matched}.`);
    if (matched === 0) throw failure("not_found", "not_found", "There is nothing to erase.");
  }
  if (!options.yes)
    throw failure(
      "invalid",
      "unconfirmed",
      "Nothing was erased. It cannot be undone: add --yes to go ahead.",
    );
  const result =
    id === undefined ? await call("memory_erase", selection) : await eraseOne(call, id, options.workspace);
  print(result, options, ({ erased }) => `Erased: ${erased}.`);
}

async function eraseOne(
  call: Client,
  id: string,
  workspace?: string,
): Promise<{ matched: number; erased: number }> {
  const isAdmin = hasScope(await call("access_whoami", {}), "admin");
  // A person erases their own things, but members and tasks take an admin.
  const erasers = ERASERS.filter((operation) => isAdmin || operation !== "swarm_erase");
  for (const operation of workspace === undefined ? erasers : (["record_erase"] as const)) {
    try {
      warnOfCopies(await call(operation, { id, workspace }));
      return { matched: 1, erased: 1 };
    } catch (error) {
      if (workspace !== undefined || !isForeignId(error)) throw error;
    }
  }
  throw failure(
    "not_found",
    "not_found",
    "No conversation, note, thinking session, member, task or record has this id. Erasing takes a whole id, as shoal list prints it, and not its start.",
  );
}

function warnOfCopies(reply: object): void {
  const { copies } = reply as { copies?: string[] };
  if (copies) console.error(`Other conversations still hold some of its lines: ${copies.join(" ")}`);
}
