import path from "node:path";
import { plainHookFlags, runHookClient } from "../doors/hook/client.ts";
import { runCompiled } from "./compiled.ts";

const args = process.argv.slice(2);
// A hook runs at every tool call, so its usual form must load nothing but this file.
const flags = plainHookFlags(args);
// The others are built from main.ts, and stand beside this file: all commands, and two as one file each to start sooner.
const all = "./cli.js";
if (flags) runHookClient(flags);
else if (args[0] === "scan") require("./scan.cjs");
else if (args[0] === "proxy" && !args.some((arg) => /^--(url|listen)\b/.test(arg)))
  runCompiled(path.join(__dirname, "proxy.cjs"));
else void import(all);
