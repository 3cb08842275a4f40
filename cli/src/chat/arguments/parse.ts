import { badUsage, toBoolean } from "../usage.ts";
import { FLAGS, type Flag, type FlagName, flagEntries } from "./flags.ts";
import { expandWord, isFileWord } from "./words.ts";

export interface FlagUse {
  flag: FlagName;
  words: string[];
}

const NAMES = new Map(
  flagEntries.flatMap(([name, { alias = name }]): [string, FlagName][] => [
    [name, name],
    [alias, name],
  ]),
);

/** An input flag with no words reads stdin. */
const STDIN_WORDS: Partial<Record<FlagName, string[]>> = {
  "--input": ["@-"],
  "--question": ["@-"],
  "--inputs": ["@@-"],
  "--questions": ["@@-"],
};

/** A flag takes the words up to the next flag. Text such as `--- a/file` or `--x is what?` is no flag. */
export function parseFlags(argv: string[]): FlagUse[] {
  const uses: FlagUse[] = [];
  for (const word of argv) {
    const open = uses.at(-1);
    const isFlag = /^--[a-z][\w.-]*(=|$)/i.test(word) || (word === "-q" && open?.flag !== "--with-mcp");
    if (isFlag) uses.push(startUse(word, open));
    else if (open) open.words.push(word);
    else throw badUsage(`"${word}" follows no flag. To ask something, use --input TEXT or -q TEXT.`);
  }
  uses.forEach(checkWordCount);
  return uses.map(({ flag, words }) => ({
    flag,
    words: words.length > 0 ? words : (STDIN_WORDS[flag] ?? []),
  }));
}

function startUse(word: string, previous: FlagUse | undefined): FlagUse {
  const [name = "", ...words] = word.split(/=(.*)/s, 2);
  const flag = NAMES.get(name);
  if (flag) return { flag, words };
  if (previous?.flag === "--with-mcp" && !/^--use-(openai|anthropic|test)$/.test(name))
    throw badUsage(
      `Unknown flag ${name}. If it is the server's, quote the command: --with-mcp "cmd ${name}".`,
    );
  if (name.startsWith("--use-") && words.length === 0)
    return { flag: "--provider", words: [name.slice("--use-".length)] };
  throw badUsage(`Unknown flag ${name}. See shoal chat --help.`);
}

function checkWordCount({ flag, words }: FlagUse): void {
  const { takes = "" }: Flag = FLAGS[flag];
  if (takes.startsWith("<") && words.length === 0) throw badUsage(`Write ${flag} ${takes}.`);
  if (!takes.includes("...") && words.length > (takes ? 1 : 0))
    throw badUsage(`${flag} takes ${takes ? "one word" : "no words"}. To ask something, use --input TEXT.`);
}

/** The command line, with `@file` words read when they are asked for. */
export class Arguments {
  readonly #uses: FlagUse[];

  constructor(argv: string[]) {
    this.#uses = parseFlags(argv);
  }

  get readsStdin(): boolean {
    return this.#uses.some(({ words }) => words.includes("@-") || words.includes("@@-"));
  }

  get isQuestion(): boolean {
    return this.has("--question", "--questions");
  }

  uses(...flags: FlagName[]): FlagUse[] {
    return this.#uses.filter(({ flag }) => flags.includes(flag));
  }

  has(...flags: FlagName[]): boolean {
    return this.uses(...flags).length > 0;
  }

  /** The words of each use of the flags. */
  lists(...flags: FlagName[]): string[][] {
    return this.uses(...flags).map(({ words }) =>
      words.flatMap((word) => (isFileWord(word) ? expandWord(word).map(({ text }) => text.trimEnd()) : word)),
    );
  }

  /** The word of the flag's last use; `bare` if that has none. */
  word(flag: FlagName, bare?: string): string | undefined {
    const words = this.lists(flag).at(-1);
    return words && (words[0] ?? bare);
  }

  boolean(flag: FlagName): boolean | undefined {
    const word = this.word(flag, "true");
    return word === undefined ? undefined : toBoolean(word, flag);
  }
}
