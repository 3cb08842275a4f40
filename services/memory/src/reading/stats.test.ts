import fc from "fast-check";
import { expect, test } from "vitest";
import { stats } from "./stats.ts";

const ZONES = ["UTC", "America/Los_Angeles", "Asia/Kathmandu", "Australia/Lord_Howe", "Africa/Casablanca"];
const LABELS = {
  kind: "note",
  project: "default",
  source: "note",
  tags: [],
  messageCount: 1,
  isForgotten: false,
};

test("counts each thing on the day that its time zone gives it, also when the clocks change", () => {
  const times = fc.integer({ min: Date.UTC(2024, 2, 1) / 60_000, max: Date.UTC(2024, 3, 20) / 60_000 });
  fc.assert(
    fc.property(fc.constantFrom(...ZONES), fc.array(times, { minLength: 200 }), (timeZone, minutes) => {
      const census = new Map(minutes.map((minute, id) => [String(id), { ...LABELS, time: minute * 60_000 }]));
      const dates = new Intl.DateTimeFormat("sv", { timeZone });
      const { days } = stats(census, "owner", { time_zone: timeZone }, 0);
      expect(days.flatMap(({ day, notes }) => Array(notes).fill(day))).toEqual(
        minutes.map((minute) => dates.format(minute * 60_000)).sort(),
      );
    }),
    { seed: 1, numRuns: 25 },
  );
});
