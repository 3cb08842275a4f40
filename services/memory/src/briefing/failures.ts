// Which of a session's failed commands were never seen to pass.
import type { Action } from "./sessions.ts";

/** Commands that judge the code. Any other failure matters only if the session ended on it. */
const CHECKS: Record<string, RegExp> = {
  test: /^(tests?|pytest|jest|vitest|rspec|phpunit|mocha|ctest|tox|unittest|nextest|playwright|e2e)$/,
  lint: /^(\w*lint|clippy|ruff|rubocop|biome|vet|flake8|shellcheck)$/,
  build: /^(build|compile|tsc|typecheck|mypy|pyright|check)$/,
};
/** They set a command up or trim its output, or only look at things. */
const INCIDENTAL =
  /^(cd|echo|printf|export|head|tail|grep|rg|tee|cat|ls|find|wc|sort|sed|awk|which|sleep|true|test|\[|diff)$/;
const NEVER_A_CHECK = /^(git|gh|mkdir|rm|cp|mv)$/;

interface CommandRun {
  action: Action;
  /** Each program of the command line with its operands. */
  parts: string[][];
  checks: string[];
}

export interface OpenFailure {
  action: Action;
  /** Files were edited after it, so it may be mended already. */
  editedSince: boolean;
}

/** The latest first. */
export function openFailures(actions: readonly Action[]): OpenFailure[] {
  const open: OpenFailure[] = [];
  const later: CommandRun[] = [];
  let editedSince = false;
  for (const action of actions.toReversed()) {
    editedSince ||= action.kind === "edit" && action.outcome !== "failed" && action.outcome !== "rejected";
    if (action.kind !== "command" || (action.outcome !== "ok" && action.outcome !== "failed")) continue;
    const run = runOf(action);
    if (run.parts.length === 0) continue;
    const matters = run.checks.length > 0 || (later.length === 0 && !editedSince);
    if (action.outcome === "failed" && matters && !isSettled(run, later)) open.push({ action, editedSince });
    later.push(run);
  }
  return open;
}

/** Whether later runs, passing or not, give a newer verdict on all that this one checked. */
function isSettled(failed: CommandRun, later: readonly CommandRun[]): boolean {
  if (failed.checks.length === 0) return false;
  return failed.checks.every((check) => {
    const [words = []] = partsFor(failed, check);
    // Tests that pass have been built.
    const wasBuilt = (run: CommandRun): boolean => run.action.outcome === "ok" && run.checks.includes("test");
    return later.some(
      (run) =>
        (check === "build" && wasBuilt(run)) ||
        partsFor(run, check).some((other) => !isNarrower(other, words)),
    );
  });
}

/** `npm test parser` says nothing of the rest of `npm test`. */
function isNarrower(words: readonly string[], than: readonly string[]): boolean {
  return words.length > than.length && than.every((word) => words.includes(word));
}

function runOf(action: Action): CommandRun {
  const [line = ""] = action.text.split("<<");
  const parts = line
    .replace(/^[ \t]*#.*/gm, "")
    .split(/&&|\|\|?|[;\n]/)
    .map((part) => part.split(/\s+/).filter((word) => word && !/^(-|\d*>|\w+=)/.test(word)))
    .filter(([program]) => program && !INCIDENTAL.test(program));
  const run = { action, parts, checks: [] };
  return { ...run, checks: Object.keys(CHECKS).filter((check) => partsFor(run, check).length > 0) };
}

function partsFor({ parts }: CommandRun, check: string): string[][] {
  const names = (word: string): string[] =>
    word.startsWith("/tmp/") ? [] : (word.split("/").at(-1) ?? "").split(/[:_.-]/);
  return parts.filter(
    (words) =>
      !NEVER_A_CHECK.test(words[0] ?? "") &&
      words
        .slice(0, 4)
        .flatMap(names)
        .some((name) => CHECKS[check]?.test(name)),
  );
}
