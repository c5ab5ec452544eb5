// The installed command, dist/toolfence.cjs. The hook and `exec` run at every tool call, so their usual forms load
// nothing but this file.
import { plainHookFlags, runHookClient } from "../doors/hook/client.ts";

/** Built from main.ts, and kept out of this bundle. */
const ALL_COMMANDS = "./cli.js";

async function runCommand(args: readonly string[]): Promise<void> {
  const exec = args[0] === "exec" && (await import("../doors/exec/client.ts")).plainExec(args);
  await (exec ? exec() : import(ALL_COMMANDS));
}

const flags = plainHookFlags(process.argv.slice(2));
if (flags) runHookClient(flags);
else void runCommand(process.argv.slice(2));
