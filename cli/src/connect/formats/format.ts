/** Something to put in a config file: under the key `path`, or as one more item of the list there. */
export interface ConfigEntry {
  path: string[];
  value: unknown;
  /** Set for a list's item: a text in it that tells it from the others, whatever else the user changes. */
  marker?: string;
}

/** What an addition changed besides the entry itself. */
export interface Trace {
  /** How many levels of the path were there before. */
  depth: number;
  /** The white space that the deepest of them held, if it held nothing else. */
  blank?: string;
}

/** Edits a file's text in place, so that `remove` after `add` gives back every byte. Bad text is a `SyntaxError`. */
export interface ConfigFormat {
  /** What must be appended to `text` before an entry can be added, such as the `{}` of an empty file. */
  seed(text: string, header?: object): string;
  find(text: string, entry: ConfigEntry): unknown;
  add(text: string, entry: ConfigEntry): { text: string; trace: Trace };
  remove(text: string, entry: ConfigEntry, trace: Trace): string;
  /** The entry as a file of its own. */
  show(entry: ConfigEntry): string;
}

export function lineEnding(text: string): string {
  return text.includes("\r\n") ? "\r\n" : "\n";
}

export function nested(path: readonly string[], value: unknown): unknown {
  return path.reduceRight((inner, key) => ({ [key]: inner }), value);
}
