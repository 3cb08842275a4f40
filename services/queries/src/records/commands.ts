import type { Request } from "@shoal/contracts/queries/operations";
import { isVault } from "@shoal/contracts/queries/records";
import type { Db } from "@shoal/event-store";
import { authored } from "../model/authors.ts";
import { grouped } from "../model/grouped.ts";
import { linksOf } from "../model/links.ts";
import type { RecordSummary } from "./changes.ts";
import {
  type DeleteRecord,
  decideDelete,
  decideErase,
  decideSave,
  type SaveRecord,
  type SaveState,
} from "./decide.ts";
import {
  decideImport,
  type ImportRecords,
  type ImportState,
  idsReadBy,
  importedIds,
} from "./decide-import.ts";
import { isExport } from "./edits.ts";
import { loadChildIds, loadCurrent, loadEdited, loadErased, loadSummaries } from "./queries.ts";

export const saveRecord = authored({
  keys: idsNamedBy,
  async load(tx, space, commands: readonly SaveRecord[]): Promise<SaveState[]> {
    const summaries = byId(await loadSummaries(tx, space, commands.flatMap(idsNamedBy)));
    const known = commands.map(({ id }) => id).filter((id) => summaries.has(id));
    const current = await loadCurrent(tx, space, known);
    return commands.map((command) => ({
      summaries: idsNamedBy(command).flatMap((id) => summaries.get(id) ?? []),
      current: current.filter(({ record }) => record.id === command.id),
    }));
  },
  decide: decideSave,
});

export const deleteRecord = authored({
  keys: ({ id }: DeleteRecord) => [id],
  load: summariesOfEach,
  decide: decideDelete,
});

export const eraseRecord = authored({
  background: true,
  keys: ({ id }: Request<"record_erase">) => [id],
  async load(tx, space, commands: readonly { id: string }[]): Promise<RecordSummary[][]> {
    const states: RecordSummary[][] = [];
    for (const own of await summariesOfEach(tx, space, commands)) {
      const notes = own.filter(({ source }) => isVault(source));
      const ids = notes.flatMap(({ id, formerIds }) => [id, ...(formerIds ?? [])]);
      const kin = ids.length > 0 ? [...ids, ...(await loadChildIds(tx, space, ids))] : [];
      states.push(kin.length > 0 ? await loadSummaries(tx, space, kin) : own);
    }
    return states;
  },
  decide: decideErase,
});

export const importRecords = authored({
  background: true,
  keys: idsReadBy,
  load: (tx, space, commands: readonly ImportRecords[]) =>
    Promise.all(
      commands.map(async (command): Promise<ImportState> => {
        const [found, erased, edited] = await Promise.all([
          loadSummaries(tx, space, idsReadBy(command)),
          command.includeErased ? [] : loadErased(tx, space, command.workspace),
          isExport(command.source)
            ? loadEdited(tx, space, command.workspace, [...importedIds(command), ...targetsIn(command)])
            : [],
        ]);
        const here = found.filter(({ workspace }) => workspace === command.workspace);
        return {
          summaries: new Map(here.map((summary) => [summary.id, summary])),
          erased: new Set(erased),
          edited: new Map(edited.map((record) => [record.id, record])),
        };
      }),
    ),
  decide: decideImport,
});

function idsNamedBy({ id, parentId, fields }: SaveRecord): string[] {
  const values = Object.values(fields).flat();
  const targets = values.flatMap((value) => (typeof value === "object" ? value.ref : []));
  return [...new Set([id, ...(parentId ? [parentId] : []), ...targets])];
}

function targetsIn({ workspace, records }: ImportRecords): Set<string> {
  return new Set(records.flatMap((record) => linksOf(workspace, record).map(({ id }) => id)));
}

function byId(summaries: readonly RecordSummary[]): Map<string, RecordSummary[]> {
  return grouped(summaries, ({ id }) => id);
}

async function summariesOfEach(
  tx: Db,
  space: string,
  commands: readonly { id: string }[],
): Promise<RecordSummary[][]> {
  const ids = commands.map(({ id }) => id);
  const summaries = byId(await loadSummaries(tx, space, ids));
  return ids.map((id) => summaries.get(id) ?? []);
}
