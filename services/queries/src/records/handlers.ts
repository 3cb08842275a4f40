import { randomBytes } from "node:crypto";
import { OWNER_PERSON, personOf, requireScope } from "@shoal/contracts";
import { Masker } from "@shoal/contracts/mask";
import type { Request } from "@shoal/contracts/queries/operations";
import { tagDefinitionId } from "@shoal/contracts/queries/records";
import type { EventStore } from "@shoal/event-store";
import type { Call, HandlersOf } from "@shoal/service";
import type { QueriesEvent } from "../events.ts";
import { type Author, partitionOf } from "../model/authors.ts";
import type { References } from "../references/references.ts";
import type { Renaming } from "./changes.ts";
import { deleteRecord, eraseRecord, saveRecord } from "./commands.ts";
import { eraseRecordsOf } from "./erase-person.ts";
import { importInBulk } from "./import.ts";
import { listDigests } from "./queries.ts";
import { screenImport, screenSave } from "./screen.ts";

export function recordHandlers(
  store: EventStore<QueriesEvent>,
  references: References,
): HandlersOf<`record_${"save" | "delete" | "erase" | "digests" | "import"}` | "queries_erase_person"> {
  /** Replies to a rename only once the referrers show the new name. */
  async function onceFollowed<Reply>({ space }: Call, saving: Promise<Renaming<Reply>>): Promise<Reply> {
    const { renames, ...reply } = await saving;
    if (renames) await references.catchUp(space);
    return reply as Reply;
  }

  return {
    async record_save(input, call) {
      const masker = new Masker();
      const command = screenSave({ ...input, id: idFor(input) }, masker);
      const receipt = await onceFollowed(call, store.execute(saveRecord, own(call, command), call));
      return { ...receipt, ...maskedCount(masker) };
    },
    record_delete: (input, call) => store.execute(deleteRecord, own(call, input), call),
    record_erase({ person, ...input }, call) {
      const isOwn = person === undefined || person === personOf(call.caller);
      requireScope(call.caller, isOwn ? "queries:write" : "admin");
      const author = isOwn ? call.caller.person : authorNamed(person);
      return onceFollowed(call, store.execute(eraseRecord, { author, input }, call));
    },
    queries_erase_person: async (order, call) => ({ count: await eraseRecordsOf(store, order, call) }),
    record_digests: (input, call) =>
      listDigests(store.database.adHocFor(call), partitionOf(call.space, call.caller.person), input),
    async record_import(input, call) {
      const masker = new Masker();
      const counts = await onceFollowed(call, importInBulk(store, screenImport(input, masker), call));
      return { ...counts, ...maskedCount(masker) };
    },
  };
}

function own<Input>({ caller }: Call, input: Input): { author: Author; input: Input } {
  return { author: caller.person, input };
}

function authorNamed(person: string): Author {
  return person === OWNER_PERSON ? undefined : person;
}

function maskedCount({ count }: Masker): { masked?: number } {
  return count > 0 ? { masked: count } : {};
}

function idFor({ id, kind, name }: Request<"record_save">): string {
  return id ?? (kind === "tag" && name ? tagDefinitionId(name) : randomBytes(8).toString("hex"));
}
