import { readWholeStdin } from "../terminal/stdin.ts";
import type { Arguments, FlagUse } from "./parse.ts";
import { expandWord, type Piece } from "./words.ts";

const DEFAULT_SYSTEM_PROMPT = "You are a helpful assistant in a terminal. Answer plainly and briefly.";
const INPUT_FLAGS = ["--input", "--inputs", "--question", "--questions"] as const;

/** Text before templates are applied. */
export type Prompt = Piece[];

export interface Prompts {
  system: Prompt;
  leading: Prompt[];
  turns: Prompt[];
}

export async function readPrompts(args: Arguments, templateFolders: string[]): Promise<Prompts> {
  const pieces = (words: string[]): Piece[] => words.flatMap((word) => expandWord(word, templateFolders));
  const turnsOf = ({ flag, words }: FlagUse): Prompt[] => {
    if (flag === "--input" || flag === "--question") return [join(pieces(words), "\n")];
    return pieces(words).map((piece) => [piece]);
  };
  const base = args.uses("--system-prompt").at(-1)?.words ?? [DEFAULT_SYSTEM_PROMPT];
  const added = args.uses("--add-system-prompt").flatMap(({ words }) => words);
  return {
    system: join(pieces([...base, ...added]), "\n\n"),
    leading: args.uses("--add-user-prompt").map(({ words }) => join(pieces(words), "\n\n")),
    turns: args.has(...INPUT_FLAGS) ? args.uses(...INPUT_FLAGS).flatMap(turnsOf) : await pipedTurn(args),
  };
}

/** With no input flag, all that is piped in is one turn, unless a word has taken it. */
async function pipedTurn(args: Arguments): Promise<Prompt[]> {
  if (process.stdin.isTTY || args.readsStdin) return [];
  await readWholeStdin();
  return [expandWord("@-")];
}

function join(pieces: Piece[], separator: string): Prompt {
  return pieces.flatMap((piece, index) => (index ? [{ text: separator }, piece] : [piece]));
}
