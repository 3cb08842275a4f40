// Whatever expires by being deleted asks this clock, so that a machine whose own clock is wrong destroys nothing.
// It moves on while the server runs. Time that passed while it did not run looks just like a wrong clock, and so
// counts only once the machine has held to it for a whole day of running.
import { DAY_MS } from "@shoal/contracts/time";

/** Times are in epoch milliseconds. */
export interface ClockState {
  /** A time that has surely passed, even if the machine's clock is wrong. */
  trusted: number;
  /** What the machine's clock said when the current day of running began, and how much of that day is over. */
  claimed: number;
  ranMs: number;
  /** What it said at the last tick. */
  seen: number;
}

/** `elapsedMs` is how long this process has run since its own last tick, by a monotonic timer. */
export function tick(state: ClockState | undefined, now: number, elapsedMs: number): ClockState {
  if (!state) return { trusted: 0, claimed: now, ranMs: 0, seen: now };
  // Replicas tick in turn, and must not each count the same minutes.
  const counted = Math.max(0, Math.min(Math.round(elapsedMs), now - state.seen));
  const ranMs = state.ranMs + counted;
  // If the machine's clock goes back, its earlier reading is no longer believed.
  const claimed = Math.min(state.claimed, now - ranMs);
  if (ranMs >= DAY_MS) return { trusted: claimed + ranMs, claimed: now, ranMs: 0, seen: now };
  return { trusted: Math.min(state.trusted + counted, now), claimed, ranMs, seen: now };
}
