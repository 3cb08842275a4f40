import { isUtf8 } from "node:buffer";
import { legacyHookDecode } from "@exodus/bytes/encoding.js";

/** Other forms of Unicode, and the code pages in which Windows programs save text: the detector's name, and the decoder's. */
const ENCODINGS: Record<string, string> = {
  "utf-8-sig": "utf-8",
  "utf-16": "utf-16",
  "utf-16-le": "utf-16le",
  "utf-16-be": "utf-16be",
  ...Object.fromEntries(
    [874, 1250, 1251, 1252, 1253, 1254, 1255, 1256].map((page) => [`cp${page}`, `windows-${page}`]),
  ),
  cp932: "shift_jis",
  cp949: "euc-kr",
  gb18030: "gb18030",
  big5hkscs: "big5",
};

/** Below this, as with one £ in a file, the detector has too few letters to tell code pages apart. */
const MIN_CONFIDENCE = 0.05;

export async function decode(
  bytes: Buffer,
  named?: string,
  onGuess?: (notice: string) => void,
): Promise<string> {
  const encoding = named ?? (await encodingOf(bytes));
  if (!named && !encoding.startsWith("utf"))
    onGuess?.(
      `It is not UTF-8, and was read as ${encoding}. If its letters look wrong, name its --encoding.`,
    );
  return legacyHookDecode(bytes, encoding);
}

/** No library both guesses code pages and decodes without misreading some valid UTF-8, so the two steps are apart. */
async function encodingOf(bytes: Buffer): Promise<string> {
  // UTF-16 of plain letters is valid UTF-8 too, with a zero in every other byte.
  if (isUtf8(bytes) && !bytes.subarray(0, 2).includes(0)) return "utf-8";
  const { chardet } = await import("jschardet");
  const options = {
    includeEncodings: Object.keys(ENCODINGS),
    compatNames: false,
    maxBytes: bytes.length,
  };
  const { encoding, confidence } = chardet.detect(bytes, options);
  return encoding && confidence < MIN_CONFIDENCE ? "windows-1252" : (ENCODINGS[encoding ?? ""] ?? "utf-8");
}
