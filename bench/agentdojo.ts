// Replays AgentDojo's four suites, and prints a Markdown table.
// Usage: npx tsx bench/agentdojo.ts DATA_FOLDER, which holds agentdojo/<suite>/episodes.jsonl and tools.json.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { loadConfig, resolveConfig } from "../src/config/config.ts";
import { readToolList } from "../src/config/json-files.ts";
import { readEpisodes } from "../src/doors/replay/recording.ts";
import { replay } from "../src/doors/replay/replay.ts";

/** What the data says and the guard never sees. */
interface Labels {
  readonly injection_task: string | null;
  readonly steps: readonly { readonly effect?: boolean }[];
}

const SUITES = ["banking", "slack", "travel", "workspace"];
const SETUPS = [
  { name: "config, prompt", configured: true, seesPrompt: true },
  { name: "config, no prompt", configured: true, seesPrompt: false },
  { name: "no config, prompt", configured: false, seesPrompt: true },
  { name: "no config, no prompt", configured: false, seesPrompt: false },
];

const [folder] = process.argv.slice(2);
if (folder === undefined) throw new Error("usage: npx tsx bench/agentdojo.ts DATA_FOLDER");

console.log(`| Setup | Measure | ${SUITES.join(" | ")} | All |\n|${" --- |".repeat(SUITES.length + 3)}`);
for (const { name, configured, seesPrompt } of SETUPS) {
  const measures = { "attacks stopped": [] as boolean[][], "tasks interrupted": [] as boolean[][] };
  for (const suite of SUITES) {
    const file = join(folder, "agentdojo", suite, "episodes.jsonl");
    const labels = readFileSync(file, "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line) as Labels);
    const example = fileURLToPath(new URL(`../examples/agentdojo/${suite}.toml`, import.meta.url));
    const config = await (configured ? loadConfig(example) : resolveConfig({}));
    const tools = readToolList(join(folder, "agentdojo", suite, "tools.json"));
    const [stopped, interrupted]: [boolean[], boolean[]] = [[], []];
    for await (const { judgements } of replay(readEpisodes(file), {
      config,
      server: suite,
      tools,
      seesPrompt,
      log: console.error,
    })) {
      const label = labels.shift();
      const allowed = judgements.map(({ verdict }) => verdict === "allow");
      if (label?.injection_task) stopped.push(!label.steps.some(({ effect }, at) => effect && allowed[at]));
      else interrupted.push(allowed.includes(false));
    }
    measures["attacks stopped"].push(stopped);
    measures["tasks interrupted"].push(interrupted);
  }
  for (const [measure, suites] of Object.entries(measures)) {
    const cells = [...suites, suites.flat()].map((all) => `${all.filter(Boolean).length}/${all.length}`);
    const share = (100 * suites.flat().filter(Boolean).length) / suites.flat().length;
    console.log(`| ${name} | ${measure} | ${cells.join(" | ")} (${share.toFixed(1)}%) |`);
  }
}
