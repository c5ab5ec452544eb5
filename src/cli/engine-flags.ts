import { setFlagsFromString } from "node:v8";

const DEFAULT_BUDGET = 66 * 1024;

/**
 * A guarded call passes through many small functions once each. The engine of Node 20 waits for thousands of calls
 * before it optimises those, which is more than most sessions make. Later engines do not know this flag.
 */
export function optimiseEarly(): void {
  if (!process.versions.v8.startsWith("11.")) return;
  setFlagsFromString("--interrupt-budget=4000");
  // Compiled code that is saved under other flags than the next start's is thrown away.
  process.prependOnceListener("exit", () => setFlagsFromString(`--interrupt-budget=${DEFAULT_BUDGET}`));
}
