import { clip } from "@shoal/contracts/text";
import { isoTime } from "@shoal/contracts/time";
import { bothEnds, byline, charsOf, inline, shortId } from "./block.ts";
import { errorLinesOf } from "./error-lines.ts";
import { openFailures } from "./failures.ts";
import { layOut, list, names, paragraph, type Section } from "./sections.ts";
import type { Action, SessionHeader, SessionRecord, Turn } from "./sessions.ts";

/** A request that is shorter, such as "yes" or "go on", makes sense only after what came before it. */
const TERSE_CHARS = 40;
const MAX_EARLIER_REQUESTS = 4;
const MAX_LAST_ACTIONS = 3;
const OPEN_ITEM = /^\s*[-*] \[ \] (.+)/gm;
const CHECKLIST = /^\s*[-*] \[[ xX]\] /m;

/** Where a session stopped, in lines that take at most `room`. */
export function handoffLines(session: SessionRecord, room: number): string[] {
  const heading = headingOf(session.header);
  const lines = layOut(sectionsOf(session), room - charsOf([heading]));
  return charsOf([heading]) <= room ? [heading, ...lines] : [];
}

function headingOf(session: SessionHeader): string {
  const { id, source, lastTime, branch } = session;
  const time = isoTime(lastTime).slice(0, 16).replace("T", " ");
  const where = branch ? `, on branch ${inline(branch, 80)}` : "";
  return `Session [${shortId(id)}]${byline(session)} in ${inline(source, 20)}, stopped ${time} UTC${where}`;
}

function sectionsOf({ header, turns, actions, files }: SessionRecord): Section[] {
  const requests = turns.filter(({ role }) => role === "user");
  const goal = requests.slice(0, MAX_EARLIER_REQUESTS).find(isTelling) ?? requests[0];
  const last = requests.at(-1);
  const since = requests
    .filter((turn) => turn.place > (goal?.place ?? 0) && isTelling(turn))
    .map(({ text }) => text);
  const earlier = [...new Set(since.toReversed())]
    .filter((text) => text !== goal?.text && text !== last?.text)
    .slice(0, MAX_EARLIER_REQUESTS);
  const answer = turns.findLast(({ role }) => role === "assistant");
  const isAnswered = answer !== undefined && answer.place > (last?.place ?? -1);
  const unreported = actions.filter(({ after }) => after > (turns.at(-1)?.place ?? -1));
  const ofKind = (...kinds: Action["kind"][]): Action[] => actions.filter(({ kind }) => kinds.includes(kind));

  return [
    paragraph("Goal", withTitle(goal?.text ?? "", header.title), 3),
    list(
      "Asked since, the latest first",
      earlier.map((text) => ({ text })),
      { weight: 1.5, minChars: 100, maxChars: 400 },
    ),
    paragraph(
      isAnswered ? "Last request" : "Last request, not answered",
      last === goal && isAnswered ? undefined : last?.text,
      4,
    ),
    paragraph(isAnswered ? "Last answer" : "The answer before it", answer?.text, 5, bothEnds),
    list(
      "Then it stopped in the middle of work, the latest first",
      unreported.slice(-MAX_LAST_ACTIONS).toReversed().map(described),
      { weight: 1.5, minChars: 60, maxChars: 200 },
    ),
    ...changedFiles(files, actions),
    list(
      "Commits and pull requests, the latest first",
      ofKind("commit", "pull_request").toReversed().map(withRef),
      { weight: 1.5, minChars: 60, maxChars: 200 },
    ),
    list(
      "Still failing",
      openFailures(actions).map(({ action, editedSince }) => ({
        lead: editedSince ? "(not run again since the last edit) " : "",
        text: `${inline(action.text, 100)} → ${
          errorLinesOf(action.output ?? "")
            .slice(0, 4)
            .join(" | ") || "failed"
        }`,
      })),
      { weight: 3, minChars: 140, maxChars: 600 },
    ),
    ...leftToDo(ofKind("plan"), actions),
  ];
}

function isTelling({ text }: Turn): boolean {
  return text.length >= TERSE_CHARS;
}

/** Many titles are only the start of the first request. */
function withTitle(goal: string, title: string | null): string {
  const repeats = inline(goal, 1000).includes(inline(title ?? "", 200).replace(/…$/, ""));
  return repeats ? goal : `${title}\n${goal}`;
}

function changedFiles(files: readonly string[], actions: readonly Action[]): Section[] {
  const isOutside = (file: string): boolean => /^([a-z]:)?[/\\]/i.test(file);
  const ordered = [...files.filter((file) => !isOutside(file)), ...files.filter(isOutside)];
  const lastCommit = actions.findLastIndex(({ kind }) => kind === "commit");
  const edits = lastCommit < 0 ? [] : actions.slice(lastCommit).filter(({ kind }) => kind === "edit");
  const uncommitted = ordered.filter((file) => edits.some(({ text }) => text === file));
  return [
    names("Files changed since its last commit", uncommitted, 2),
    names(
      uncommitted.length > 0 ? "Files changed before" : "Files changed",
      ordered.filter((file) => !uncommitted.includes(file)),
      2,
    ),
  ];
}

function withRef({ kind, ref, text }: Action): { text: string } {
  return {
    text: [kind === "commit" ? clip(ref ?? "", 8) : ref, text !== ref && text].filter(Boolean).join(" "),
  };
}

function described({ kind, text, outcome }: Action): { lead: string; text: string } {
  const state = outcome ?? (kind === "command" ? "no result" : "ok");
  return { lead: state === "ok" ? `${kind}: ` : `${kind} (${state}): `, text };
}

/** The open items of the latest checklist, or the latest plan if no file was changed after it. */
function leftToDo(plans: readonly Action[], actions: readonly Action[]): Section[] {
  const checklist = plans.findLast(({ text }) => CHECKLIST.test(text));
  const open = [...(checklist?.text.matchAll(OPEN_ITEM) ?? [])].map(([, text = ""]) => ({ text }));
  const plan = plans.at(-1);
  const isUntouched =
    plan &&
    plan !== checklist &&
    !actions.slice(actions.indexOf(plan)).some(({ kind }) => kind === "edit" || kind === "commit");
  return [
    list("Left to do", open, { weight: 4, minChars: 70, maxChars: 300 }),
    paragraph(
      plan?.outcome === "rejected" ? "Plan, not approved" : "Plan, not begun",
      isUntouched ? plan.text : undefined,
      4,
    ),
  ];
}
