// A sheet stores dates, percentages and zip codes as plain numbers. Only a cell's format tells them apart.
import { DAY_MS } from "@shoal/contracts/time";
import { format, getFormatInfo } from "numfmt";

/** Excel keeps 15 digits. The rest, as in 0.30000000000000004, is not what the user saw. */
const EXCEL_DIGITS = 15;
const DAYS_TO_1970 = { 1900: 25_569, 1904: 24_107 };
/** The formats that a workbook names by number alone, each with one of the same kind. From 27 on they are Asian. */
const BUILT_IN: [ids: RegExp, code: string][] = [
  [/^(9|10|67|68)$/, "0%"],
  [/^(46|79)$/, "[h]:mm:ss"],
  [/^(1[89]|2[01]|3[23]|4[57]|7[568]|80)$/, "h:mm:ss"],
  [/^(1[4-7]|2[27-9]|3[014-6]|5[0-8]|7[1-47]|81)$/, "yyyy-mm-dd"],
];

export type Epoch = keyof typeof DAYS_TO_1970;
export type Spelling = (number: number) => string;

export function builtInFormat(id: string): string | undefined {
  return BUILT_IN.find(([ids]) => ids.test(id))?.[1];
}

export function plainNumber(number: number): string {
  return String(Number(number.toPrecision(EXCEL_DIGITS)));
}

/** How to write a number of this format as a CSV file would hold it, though never rounded. Nothing, if it is plain. */
export function spellingFor(code: string, epoch: Epoch): Spelling | undefined {
  const { type, isDate, isPercent } = getFormatInfo(code);
  if (isPercent) return (number) => `${plainNumber(number * 100)}%`;
  if (/\[(h+|m+|s+)\]/i.test(code)) return (number) => format("[h]:mm:ss", number, { throws: false });
  if (isDate) return (number) => isoDate(number, epoch, type === "time");
  // Such as 00000 for a zip code, or (###) ###-#### for a phone number.
  const digits = code.replace(/"[^"]*"|\[[^\]]*\]|[_*].|\\/g, "");
  const isCode = type !== "error" && /00|[0#][-) ]+[0#]/.test(digits) && !/[.,/E]/i.test(digits);
  return isCode
    ? (number) => (Number.isInteger(number) ? format(code, number).trim() : plainNumber(number))
    : undefined;
}

function isoDate(days: number, epoch: Epoch, isTime: boolean): string {
  // Excel counts a 29 February 1900, which never was.
  const leap = epoch === 1900 && days < 60 ? 1 : 0;
  const seconds = Math.round(((days + leap - DAYS_TO_1970[epoch]) * DAY_MS) / 1000);
  const iso = new Date(seconds * 1000).toJSON()?.slice(0, 19) ?? "";
  if (!/^\d{4}-/.test(iso)) return plainNumber(days);
  return isTime && days < 1 ? iso.slice(11) : iso.replace("T00:00:00", "");
}
