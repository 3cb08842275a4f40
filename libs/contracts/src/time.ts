export const HOUR_MS = 60 * 60_000;
export const DAY_MS = 24 * HOUR_MS;

const ISO_8601 = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?)(Z|[+-]\d\d(?::?\d\d)?)?)?$/i;

/** Epoch milliseconds, or NaN. Without a zone it is UTC, and a bare date is its first moment. */
export function startOf(timestamp: string): number {
  const [, day, clock = "00:00", zone = "Z"] = ISO_8601.exec(timestamp) ?? [];
  // Date.parse rolls 30 February over into March.
  if (!day || new Date(day).getUTCDate() !== Number(day.slice(8))) return Number.NaN;
  return Date.parse(`${day}T${clock}${zone.length === 3 ? `${zone}:00` : zone}`);
}

/** Like `startOf`, but a bare date is its last moment. */
export function endOf(timestamp: string): number {
  return startOf(timestamp) + (timestamp.length === "YYYY-MM-DD".length ? DAY_MS - 1 : 0);
}

/** The present as this machine's clock shows it, with its offset from UTC. */
export function localNow(): string {
  const minutes = -new Date().getTimezoneOffset();
  const offset = new Date(Math.abs(minutes) * 60_000).toISOString().slice(11, 16);
  return new Date(Date.now() + minutes * 60_000)
    .toISOString()
    .replace("Z", (minutes < 0 ? "-" : "+") + offset);
}

export function isoTime(time: number): string;
export function isoTime(time: number | null | undefined): string | undefined;
export function isoTime(time: number | null | undefined): string | undefined {
  return typeof time === "number" ? new Date(time).toISOString() : undefined;
}
