import fc from "fast-check";

// Seeded, so that a property fails on every machine or on none.
fc.configureGlobal({ seed: 1729, numRuns: 200 });
