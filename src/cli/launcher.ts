// The installed command, dist/toolfence.cjs. A hook runs at every tool call, so its usual form loads nothing but this file.
import { plainHookFlags, runHookClient } from "../doors/hook/client.ts";

/** Built from main.ts, and kept out of this bundle. */
const ALL_COMMANDS = "./cli.js";

const flags = plainHookFlags(process.argv.slice(2));
if (flags) runHookClient(flags);
else void import(ALL_COMMANDS);
