import type { Problem } from "@shoal/contracts/problem";

const OPERATION = /\b(access|memory|models|query|record|swarm|think|zoea)_[a-z_]+\b/;

/** The validator's stock phrases, and what a person would say. */
const RULES: [RegExp, string][] = [
  [
    /^(Invalid input: expected \w+, received undefined|Too small: expected string to have >=1 .*)$/,
    "cannot be empty",
  ],
  [/^Too small: expected array to have >=1 .*/, "choose at least one"],
  [/^Too big: expected \w+ to have <=/, "takes at most "],
  [/^Too small: expected \w+ to have >=/, "needs at least "],
  [/^Too big: expected \w+ to be <=/, "must be at most "],
  [/^Too small: expected \w+ to be >=/, "must be at least "],
  [/^Invalid input: expected int,.*/, "must be a whole number"],
  [/^Invalid input: expected (\w+),.*/, "must be a $1"],
  [/^Invalid option: expected /, "must be "],
];

type Shown = Pick<Problem, "message"> & Partial<Problem>;

/** The arguments that a refusal of input is about, without the place in a list: `depends_on`. */
export function faultyFields({ details }: Shown): string[] {
  const faults = (details?.faults ?? []) as { field: string }[];
  return faults.map(({ field }) => field.replace(/\.\d+$/, ""));
}

/** The API words its refusals for programs and models. `labels` has the names that a form gives to arguments. */
export function plainWords(problem: Shown, labels: Partial<Record<string, string>> = {}): string {
  const { code, message, details } = problem;
  if (code === "insufficient_scope") return "You are signed in with a token that may not see or do this.";
  if (code === "invalid_input" && details?.faults)
    return message
      .split(/; (?=[\w.]+: )/)
      .map((fault) => plainFault(fault, labels))
      .join(" ");
  // The first sentence names the cause. A later one that names an operation tells a model what to call next.
  const [cause, ...advice] = message.split(/(?<=\.) /);
  return [cause, ...advice.filter((sentence) => !OPERATION.test(sentence))].join(" ");
}

function plainFault(fault: string, labels: Partial<Record<string, string>>): string {
  const [, field, rule] = fault.match(/^([\w.]+?)(?:\.\d+)?: (.*?)\.?$/s) ?? [];
  if (!field || !rule) return fault;
  const name = labels[field] ?? field.replace(/[_.]/g, " ").replace(/^./, (first) => first.toUpperCase());
  const phrase = RULES.find(([stock]) => stock.test(rule));
  return `${name}: ${phrase ? rule.replace(...phrase) : rule}.`;
}
