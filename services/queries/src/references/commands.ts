import type { RecordVersion, ReferencesRedacted } from "../events.ts";
import { authored } from "../model/authors.ts";
import { addressIn, addressOf, linksOf, redacted } from "../model/links.ts";
import { loadVersions } from "../model/store.ts";
import { renamings } from "../records/changes.ts";
import { loadCurrent, loadSummaries } from "../records/queries.ts";
import type { Referrer } from "./queries.ts";

interface RefreshReferences {
  referrers: readonly Referrer[];
  /** The addresses of the records that were renamed. */
  targets: ReadonlySet<string>;
}

interface RefreshState {
  referrers: RecordVersion[];
  names: Map<string, string>;
}

/** It reads the current names rather than being told them, so running it twice or late does no harm. */
export const refreshReferences = authored({
  background: true,
  keys: (command: RefreshReferences) => idsOf(command),
  load: (tx, space, commands: readonly RefreshReferences[]) =>
    Promise.all(
      commands.map(async (command): Promise<RefreshState> => {
        const isTarget = ({ workspace, id }: { workspace: string; id: string }): boolean =>
          command.targets.has(addressOf(workspace, id));
        const wanted = new Set(command.referrers.map(({ workspace, id }) => addressOf(workspace, id)));
        const found = await loadCurrent(tx, space, idsOf(command));
        const referrers = found.filter((version) => wanted.has(addressIn(version)));
        const links = referrers
          .flatMap(({ workspace, record }) => linksOf(workspace, record))
          .filter(isTarget);
        const summaries = await loadSummaries(
          tx,
          space,
          links.map(({ id }) => id),
        );
        const names = new Map(
          summaries.filter(isTarget).map(({ workspace, id, name }) => [addressOf(workspace, id), name]),
        );
        return { referrers, names };
      }),
    ),
  decide: ({ referrers, names }) => ({ events: renamings(referrers, names), result: null }),
});

interface RedactReferences {
  /** Past versions. */
  referrers: readonly Referrer[];
  /** The address of the record that was erased. */
  target: string;
}

export const redactReferences = authored({
  background: true,
  keys: (command: RedactReferences) => idsOf(command),
  load: (tx, space, commands: readonly RedactReferences[]) =>
    Promise.all(
      commands.map(({ referrers }) =>
        loadVersions(
          tx,
          space,
          referrers.map(({ position }) => position),
        ),
      ),
    ),
  decide(versions, { target }) {
    const positions = versions.filter((each) => redacted(each, target)).map(({ position }) => position);
    const event: ReferencesRedacted = {
      type: "ReferencesRedacted",
      stream: target,
      data: { target, positions },
    };
    return { events: positions.length > 0 ? [event] : [], result: null };
  },
});

function idsOf({ referrers }: { referrers: readonly Referrer[] }): string[] {
  return referrers.map(({ id }) => id);
}
