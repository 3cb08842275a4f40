import { defineConfig } from "vitest/config";

export default defineConfig({
  test: { include: ["test/firefox/*.test.ts"], testTimeout: 180_000, expect: { poll: { timeout: 15_000 } } },
});
