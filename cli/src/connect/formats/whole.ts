import type { ConfigFormat } from "./format.ts";

/** A file that is all ours, such as a plugin. Its entry has an empty path, and its text as the value. */
export const whole: ConfigFormat = {
  seed: () => "",
  find: (text) => text || undefined,
  add: (_text, { value }) => ({ text: String(value), trace: { depth: 0 } }),
  remove: () => "",
  show: ({ value }) => String(value).trim(),
};
