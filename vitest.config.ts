import { defineConfig } from "vitest/config";

const contractSuite = (mode: string) => ({
  extends: true as const,
  test: { name: mode, include: ["test/contract/**/*.test.ts"], globalSetup: "test/support/shared-server.ts" },
});

export default defineConfig({
  test: {
    testTimeout: 60_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 15_000 } },
    // Tests mostly wait for servers, so use every core, and load each module once per worker.
    maxWorkers: "100%",
    isolate: false,
    projects: [
      {
        extends: true,
        test: {
          name: "unit",
          include: ["{libs,services}/*/src/**/*.test.ts", "{gateway,cli,scripts}/**/*.test.ts"],
        },
      },
      contractSuite("embedded"),
      contractSuite("cluster"),
      { extends: true, test: { name: "system", include: ["test/{faults,system,browser}/**/*.test.ts"] } },
    ],
  },
});
