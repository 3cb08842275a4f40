// Loaded into a server with --require, so that a test can let days pass: each SIGUSR2 adds one.
const { once } = require("node:events");
const { syncBuiltinESMExports } = require("node:module");
const timers = require("node:timers/promises");

const HOUR_MS = 3_600_000;
let aheadMs = 0;
process.on("SIGUSR2", () => {
  aheadMs += 24 * HOUR_MS;
  console.log(`day ${aheadMs / 24 / HOUR_MS} has passed`);
});

const [RealDate, realUptime] = [Date, performance.now.bind(performance)];
const now = () => RealDate.now() + aheadMs;
globalThis.Date = new Proxy(RealDate, {
  construct: (target, args, subclass) =>
    Reflect.construct(target, args.length > 0 ? args : [now()], subclass),
  get: (target, name) => (name === "now" ? now : target[name]),
});
// The server trusts only time that it has spent running.
performance.now = () => realUptime() + aheadMs;

// From the first such day on, work that is due every hour is due at once.
const { setTimeout: realPause } = timers;
const firstDay = once(process, "SIGUSR2");
timers.setTimeout = (ms, ...rest) => {
  if (ms !== HOUR_MS) return realPause(ms, ...rest);
  return aheadMs > 0 ? realPause(100, ...rest) : Promise.race([realPause(ms, ...rest), firstDay]);
};
syncBuiltinESMExports();
