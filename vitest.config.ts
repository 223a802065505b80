import { defineConfig } from "vitest/config";

const project = (name: string, include: string, exclude: string[] = []) => ({
  test: {
    name,
    include: [include],
    exclude,
    // Files share their process, so that each module is loaded and compiled once.
    isolate: false,
    restoreMocks: true,
    testTimeout: 240_000,
    hookTimeout: 240_000,
  },
});

export default defineConfig({
  test: {
    // Tests spend much of their time waiting for other processes.
    maxWorkers: 3,
    globalSetup: "test/support/global-setup.ts",
    projects: [
      project("quick", "test/**/*.test.ts", ["**/*.{e2e,long}.test.ts"]),
      project("e2e", "test/**/*.e2e.test.ts"),
      project("long", "test/**/*.long.test.ts"),
    ],
  },
});
