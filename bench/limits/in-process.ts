import { CONSOLE } from "./console.ts";
import { KERNEL } from "./kernel.ts";
import { LEDGER } from "./ledger.ts";
import { LIBRARY } from "./library.ts";
import type { Limits } from "./limit.ts";

/** Their attempts get the file of a new ledger. */
export const IN_PROCESS: Limits<string> = { ...KERNEL, ...LIBRARY, ...LEDGER, ...CONSOLE };
