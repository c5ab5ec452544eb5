// Each figure beside its baseline, measured in turns in one run.
// Usage: npm run bench -- [NAME...] [--data FOLDER --ferret SCRIPT]
import path from "node:path";
import { parseArgs } from "node:util";
import { hook, skills, tree } from "./speed/commands.ts";
import { effect, memory, message, read, scale, startup } from "./speed/proxy.ts";

const { values, positionals } = parseArgs({
  options: { data: { type: "string" }, ferret: { type: "string" } },
  allowPositionals: true,
});
const published = async (): Promise<void> => {
  if (values.data && values.ferret) await skills(values.data, path.resolve(values.ferret));
  else console.log("Scan of published skills: skipped; it needs --data and --ferret");
};
const benchmarks = { read, effect, scale, startup, hook, skills: published, tree, message, memory };

const unknown = positionals.find((name) => !(name in benchmarks));
if (unknown) throw new Error(`there is no benchmark ${unknown}; choose from ${Object.keys(benchmarks).join(", ")}`);
for (const [name, measure] of Object.entries(benchmarks))
  if (positionals.length === 0 || positionals.includes(name)) await measure();
