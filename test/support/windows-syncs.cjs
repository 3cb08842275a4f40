// Preloaded into a thread, makes it take itself for Windows, and refuse the syncs that Windows refuses.
const fs = require("node:fs");

Object.defineProperty(process, "platform", { value: "win32" });

const { openSync, fsyncSync } = fs;
const writable = new Map();
fs.openSync = (path, flags, mode) => {
  const descriptor = openSync(path, flags, mode);
  const { O_WRONLY, O_RDWR } = fs.constants;
  writable.set(descriptor, typeof flags === "number" ? (flags & (O_WRONLY | O_RDWR)) !== 0 : flags !== "r");
  return descriptor;
};
fs.fsyncSync = (descriptor) => {
  if (!writable.get(descriptor)) throw Object.assign(new Error("EPERM: fsync"), { code: "EPERM" });
  fsyncSync(descriptor);
};
require("node:module").syncBuiltinESMExports();
