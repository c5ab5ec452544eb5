import { plainHookFlags, runHookClient } from "../doors/hook/client.ts";

// A hook runs at every tool call, so its usual form must load nothing but this file.
const flags = plainHookFlags(process.argv.slice(2));
if (flags) runHookClient(flags);
else void import("./main.ts");
