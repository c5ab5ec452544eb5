import { defineConfig } from "vitest/config";

// A file is listed here when its shared set-up needs the platform. A single such test skips by itself.
/** These lay out a home folder as Linux does, or use its namespaces and `/proc`. */
const NEED_LINUX = [
  "test/{install,sandbox}/**",
  "test/hook/{daemon,hour}.test.ts",
  "test/cli/documented-commands.test.ts",
];
/** These use `sh`, signals, file modes or symbolic links. */
const NEED_POSIX = [
  "test/{cli,config,discover,effects,gateway,guard,hook,manifest,mcp,proxy,registry,sweep,undo}/**",
  "test/scan/engine.test.ts",
];

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    exclude: [...(process.platform === "linux" ? [] : NEED_LINUX), ...(process.platform === "win32" ? NEED_POSIX : [])],
    globalSetup: ["scripts/embed-cedar.mjs"],
    setupFiles: ["test/support/seed.ts", "test/support/home.ts"],
    maxWorkers: 2,
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
});
