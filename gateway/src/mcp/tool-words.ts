// The words by which tools are found without a model. People and tool authors name the same thing differently, but
// they draw on a small vocabulary, which this file groups.
import { stem } from "porter2";

/** Without these, "open a page" would match every description that holds an "a". */
const FILLER = new Set(["a", "an", "and", "for", "in", "of", "on", "or", "the", "to", "with"]);

/** A word may be in several groups, as a shell command is in that of its verb and that of its object. */
const SYNONYMS = [
  "create make new add open insert mkdir touch",
  "delete remove erase forget drop destroy trash rm rmdir",
  "edit update modify change patch replace close sed",
  "read get show view display fetch retrieve load cat head tail",
  "list show enumerate ls log history",
  "search find lookup locate query grep",
  "write save store put remember",
  "move rename mv",
  "copy duplicate clone fork cp",
  "send post publish reply answer notify",
  "run execute exec evaluate invoke start launch",
  "stop cancel kill abort terminate",
  "download fetch curl wget",
  "navigate visit browse go goto open",
  "click press tap",
  "type enter fill input",
  "lock reserve lease claim",
  "file document disk cat touch cp mv rm sed",
  "directory folder dir mkdir rmdir ls",
  "web browser website site url webpage",
  "screenshot picture image photo",
  "issue ticket bug",
  "task todo ticket",
  "pull pr mr",
  "repository repo codebase",
  "commit revision git",
  "message chat dm mail email",
  "user person people member who",
  "database db sql table",
  "calendar event meeting appointment",
  "info metadata details size stat",
].map((group) => group.split(" "));

/** No word of a text starts with this, since it is no letter or digit. */
const GROUP_MARK = "=";

const groupsByStem = new Map<string, string[]>();
for (const group of SYNONYMS) {
  for (const word of group.map(stem))
    groupsByStem.set(word, [...(groupsByStem.get(word) ?? []), GROUP_MARK + group[0]]);
}

export function wordsOf(text: string): string[] {
  return text.replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2").match(/[\p{L}\p{N}]+/gu) ?? [];
}

/** A word's stem, and a term for each of its groups. The word itself matches in both ways, and so ranks higher. */
export function termsOf(word: string): string[] {
  const lower = word.toLowerCase();
  if (FILLER.has(lower)) return [];
  const root = stem(lower);
  return [root, ...(groupsByStem.get(root) ?? [])];
}

export function isGroup(term: string): boolean {
  return term.startsWith(GROUP_MARK);
}
