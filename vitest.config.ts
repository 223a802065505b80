import { defineConfig } from "vitest/config";

const slow = { testTimeout: 240_000, hookTimeout: 240_000 };

export default defineConfig({
  test: {
    // Tests spend much of their time waiting for other processes.
    maxWorkers: 3,
    globalSetup: "test/support/global-setup.ts",
    projects: [
      { test: { name: "quick", include: ["test/**/*.test.ts"], exclude: ["**/*.long.test.ts"], ...slow } },
      { test: { name: "long", include: ["test/**/*.long.test.ts"], ...slow } },
    ],
  },
});
