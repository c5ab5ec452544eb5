import { setFlagsFromString } from "node:v8";

type Setting = readonly [flag: string, tuned: number, usual: number];

const NODE_20 = process.versions.v8.startsWith("11.");

const SETTINGS: readonly Setting[] = [
  // Optimising Cedar takes 30 MB and a core for a while, and gains little since its answers are reused.
  ["wasm-tiering-budget", 2_000_000_000, NODE_20 ? 1_800_000 : 13_000_000],
  // Left alone, the heap swings between one and four times what it holds.
  ["heap-growing-percent", 20, 0],
  // A call passes through many small functions once each, and Node 20 would optimise them only after thousands.
  ...(NODE_20 ? [["interrupt-budget", 2000, 66 * 1024] as const] : []),
];

/** For a process of our own that judges calls for a long time. A program that uses the library keeps its own flags. */
export function tuneEngine(): void {
  for (const [flag, tuned] of SETTINGS) setFlagsFromString(`--${flag}=${tuned}`);
  // Compiled code that is saved under other flags than the next start's is thrown away.
  process.prependOnceListener("exit", () => {
    for (const [flag, , usual] of SETTINGS) setFlagsFromString(`--${flag}=${usual}`);
  });
}
