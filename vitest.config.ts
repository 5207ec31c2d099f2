import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    globalSetup: ["test/support/global-setup.ts"],
    setupFiles: ["test/support/each-file.ts"],
    // Importing the product and warming Python again for every file would take a quarter of the suite's time.
    isolate: false,
    // Most tests wait on Python or a child process, so the default of one core fewer would leave a small machine idle.
    maxWorkers: "100%",
    testTimeout: 180_000,
    hookTimeout: 180_000,
  },
});
