// Mutation testing of the kernel by its own tests: `npm run mutate`. Too slow for CI.
export default {
  testRunner: "vitest",
  testFiles: ["test/kernel/*.test.ts"],
  vitest: { related: false },
  mutate: ["src/kernel/**/*.ts"],
  concurrency: 1,
  reporters: ["clear-text"],
  clearTextReporter: { logTests: false, reportTests: false },
  thresholds: { high: 95, low: 90, break: 90 },
};
