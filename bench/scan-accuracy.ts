// Usage: npx tsx bench/scan-accuracy.ts DATA_FOLDER
// Runs every rule on each labelled record in DATA_FOLDER/scan, and counts those with a high or critical finding.
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { surfaceOf } from "../src/discover/discover.ts";
import { RULES } from "../src/scan/catalogue.ts";
import { runRules } from "../src/scan/engine.ts";
import { toolList } from "../src/scan/examples.ts";
import { isAtLeast } from "../src/scan/rule.ts";

interface Labelled {
  readonly id: string;
  readonly source: string;
  readonly path: string;
  /** A skill's text, or a tool's definition. */
  readonly content: string | object;
}

interface Result {
  readonly source: string;
  readonly heldOut: boolean;
  readonly flagged: boolean;
  readonly critical: boolean;
}

function measure({ id, source, path: file, content }: Labelled): Result {
  const project = typeof content === "string" ? { [file]: content } : toolList(content);
  const { findings, unread } = runRules(surfaceOf(project), RULES, { locked: true });
  if (unread[0]) throw new Error(unread[0].reason);
  return {
    source,
    heldOut: createHash("sha256").update(id).digest().readUInt8(0) % 3 === 0,
    flagged: findings.some(({ severity }) => isAtLeast(severity, "high")),
    critical: findings.some(({ severity }) => severity === "critical"),
  };
}

function share(results: readonly Result[], counted: "flagged" | "critical" = "flagged"): string {
  const count = results.filter((result) => result[counted]).length;
  return results.length === 0 ? "none" : `${count}/${results.length} (${((100 * count) / results.length).toFixed(1)}%)`;
}

const row = (results: readonly Result[]): Record<string, string> => ({
  tuning: share(results.filter(({ heldOut }) => !heldOut)),
  "held out": share(results.filter(({ heldOut }) => heldOut)),
  all: share(results),
  critical: share(results, "critical"),
});

const [folder] = process.argv.slice(2);
if (!folder) throw new Error("usage: npx tsx bench/scan-accuracy.ts DATA_FOLDER");
const table: Record<string, Record<string, string>> = {};
for (const set of ["tools-hostile", "tools-benign", "skills-hostile", "skills-benign"]) {
  const lines = fs
    .readFileSync(path.join(folder, "scan", `${set}.jsonl`), "utf8")
    .trim()
    .split("\n");
  const results = lines.map((line) => measure(JSON.parse(line)));
  table[set] = row(results);
  for (const source of set.endsWith("hostile") ? new Set(results.map((result) => result.source)) : []) {
    table[`  ${source}`] = row(results.filter((result) => result.source === source));
  }
}
console.table(table);
