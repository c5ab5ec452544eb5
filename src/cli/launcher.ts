// The installed command, dist/toolfence.cjs. A hook runs at every tool call, so its usual form loads nothing but this file.
import { plainExec } from "../doors/exec/client.ts";
import { plainHookFlags, runHookClient } from "../doors/hook/client.ts";

/** Built from main.ts, and kept out of this bundle. */
const ALL_COMMANDS = "./cli.js";

const args = process.argv.slice(2);
const [flags, exec] = [plainHookFlags(args), plainExec(args)];
if (flags) runHookClient(flags);
else if (exec) void exec();
else void import(ALL_COMMANDS);
