import { messageIn, metaIn } from "./format.ts";

/** What a chat has to save, and how much of it this file was given before. */
export interface SaveProgress {
  lines: string[];
  saved: number;
  /** Where the current turn starts in `lines`. */
  turnStart: number;
}

/**
 * Adds a chat's new lines to those in a file, which another chat may have added to.
 * A turn stays in one piece, so that a reply follows its question, and a result its call.
 */
export function mergeLines(inFile: string[], { lines, saved, turnStart }: SaveProgress): string[] {
  if (inFile.length === 0) return [...lines];
  // If the file has lost what it was given, it gets all of it again. A title may have changed `_meta`.
  const lastSaved = lines[saved - 1];
  const intact = lastSaved !== undefined && (metaIn(lastSaved) !== undefined || inFile.includes(lastSaved));
  const openTurn = lines.slice(turnStart, saved);
  const end = intact && openTurn.length > 0 ? endOfOpenTurn(inFile, openTurn) : inFile.length;
  const added = lines.slice(intact ? saved : 0).filter((line) => !isHeadIn(inFile, line));
  return [...inFile.slice(0, end), ...added, ...inFile.slice(end)];
}

/** Two chats may have asked the same thing: the turn to go on with is one that nothing has answered. */
function endOfOpenTurn(inFile: string[], turn: string[]): number {
  for (let end = inFile.length; end >= turn.length; end--) {
    if (!turn.every((line, index) => line === inFile[end - turn.length + index])) continue;
    const next = messageIn(inFile[end] ?? "")?.role;
    if (next !== "assistant" && next !== "tool") return end;
  }
  return inFile.length;
}

function isHeadIn(inFile: string[], line: string): boolean {
  return metaIn(line) !== undefined || (messageIn(line)?.role === "system" && inFile.includes(line));
}
