/** A time of a day where the browser is. What is no day is passed on, for the service to refuse by name. */
export function localTime(day: string | undefined, clock: string): string | undefined {
  return day && (new Date(`${day}T${clock}`).toJSON() ?? day);
}

/** The day of a time where the browser is, as a date field takes it. */
export function localDay(time: string): string {
  // Swedish dates are those of ISO 8601.
  return new Date(time).toLocaleDateString("sv");
}

export const TIME_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;
