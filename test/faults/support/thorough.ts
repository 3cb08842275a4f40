import fc from "fast-check";

/** `npm run test:faults` runs the long form; `npm test` runs the short one. */
export const THOROUGH = process.env.npm_lifecycle_event === "test:faults";

/** Set FAULT_SEED to repeat a run of the long form. */
export const SEED = Number(process.env.FAULT_SEED ?? (THOROUGH ? Date.now() % 1_000_000 : 1));

export const sample = <Value>(arbitrary: fc.Arbitrary<Value>, count: number) =>
  fc.sample(arbitrary, { seed: SEED, numRuns: count });
