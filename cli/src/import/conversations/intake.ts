import type { ImportItem } from "@shoal/contracts/memory/conversation";
import type { SourceConversation } from "@shoal/importers/conversations/format";
import { objectOf, textsOf } from "@shoal/importers/conversations/json";
import type { Finding } from "@shoal/importers/conversations/read";
import type { InputFile } from "@shoal/importers/files/input-file";
import type { Report } from "@shoal/importers/report";
import { normaliseRemote } from "../../remote.ts";
import type { Destination } from "../destination.ts";
import { FileResult } from "../ledger.ts";
import type { KnownRepositories } from "../repositories.ts";
import { EXCLUDED, MAYBE_EXCLUDED, type Rules } from "../rules.ts";
import { checkoutCluesOf, itemOf } from "./item.ts";

const ACTIVE_MS = 10 * 60_000;

export interface IntakeSettings {
  rules: Rules;
  repositories: KnownRepositories;
  report: Report;
  destination: Destination;
  /** The files are being followed, so one may end in the middle of a line. Only conversations are followed. */
  watch?: boolean;
}

/** Hands the conversations of one file to the destination, as far as the rules admit them. */
export async function takeConversations(
  findings: AsyncIterable<Finding> | Iterable<Finding>,
  file: InputFile,
  settings: IntakeSettings,
): Promise<FileResult> {
  const { rules, repositories, report, destination, watch } = settings;
  const fileResult = new FileResult();
  // A session that is still going on would have the ledger rewritten at every turn.
  if (watch && Date.now() - file.modifiedAt < ACTIVE_MS) fileResult.isFinal = false;
  function leaveOut(reason: string): void {
    report.leaveOut(reason);
    fileResult.leftOut.push(reason);
  }
  async function send(item: ImportItem, origin: string): Promise<void> {
    fileResult.sent++;
    await destination.conversation(item, origin, (id) => fileResult.ids.push(id));
  }

  for await (const finding of findings) {
    const origin = finding.where ? `${file.path}, ${finding.where}` : file.path;
    if ("leftOut" in finding) leaveOut(finding.leftOut);
    else if ("fault" in finding) {
      // Its client is in the middle of writing it, and the next look will see the rest.
      if (finding.unfinished && watch) fileResult.isFinal = false;
      else {
        report.skip(origin, finding.fault);
        fileResult.skipped.push({ origin, reason: finding.fault });
      }
    } else if ("item" in finding) {
      const { repo, repo_aliases: aliases, metadata } = objectOf(finding.item);
      const isAdmitted = rules.admits([
        file.path,
        ...textsOf([repo, objectOf(metadata).repo, aliases].flat()),
      ]);
      if (isAdmitted) await send(finding.item, origin);
      else leaveOut(EXCLUDED);
    } else {
      fileResult.places.push(...checkoutCluesOf(finding, file));
      fileResult.isFinal &&= !finding.provisional && !finding.lostFolder;
      const refusal = refusalOf(finding, file, settings);
      const { item, masked = 0 } = refusal ? {} : itemOf(finding, file, rules, repositories);
      report.masked += masked;
      if (item) await send(item, origin);
      else leaveOut(refusal ?? "no text from a user or an assistant");
    }
  }
  return fileResult;
}

/** Why the rules leave a conversation out, if they do. */
export function refusalOf(
  conversation: SourceConversation,
  file: InputFile,
  { rules, repositories }: IntakeSettings,
): string | undefined {
  const recorded = normaliseRemote(conversation.remote ?? "");
  const places = checkoutCluesOf(conversation, file).map((each) => ({
    folder: each.folder,
    ...repositories.of(each),
  }));
  const names = [
    ...textsOf(recorded),
    ...places.flatMap(({ folder, name, aliases, remotes }) => [folder, name, ...aliases, ...remotes]),
  ];
  if (!rules.admits([file.path, ...names])) return EXCLUDED;
  const mayBeExcluded =
    (conversation.lostFolder && rules.mayExclude(conversation.lostFolder)) ||
    names.some(rules.mayExcludeAlias) ||
    (!recorded &&
      places.some(
        ({ folder, suspects }) => suspects && (rules.excludes(suspects) || rules.mayExcludeClone(folder)),
      ));
  return mayBeExcluded ? MAYBE_EXCLUDED : undefined;
}
