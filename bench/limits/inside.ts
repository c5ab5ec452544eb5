// Tries one size of a limit that no command reaches, in a process that a trial has capped.
// Usage: node --import tsx inside.ts NAME SIZE
import path from "node:path";
import { messageOf } from "../../src/text/failure.ts";
import { IN_PROCESS } from "./in-process.ts";

const [name = "", size] = process.argv.slice(2);
process.stdout.write((await IN_PROCESS[name]?.[2](path.resolve("ledger.db"), Number(size)).catch(messageOf)) ?? "");
