// Compares inferred effects with the labels in effect-labels.tsv.
// Usage: npx tsx bench/effects.ts DATA_FOLDER, which holds scan/tools-benign.jsonl. SHOW=1 lists the disagreements.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { profileOf } from "../src/effects/tools/profile.ts";
import { EFFECTS, type Effect } from "../src/kernel/operation.ts";
import { digest } from "../src/text/digest.ts";
import { isObject, type JsonLike, toJson } from "../src/text/json.ts";

const SAMPLE = { seed: "effects-1", size: 300 };
const WORST_FIRST: readonly Effect[] = ["pay", "admin", "execute", "delete", "send", "write", "read"];

const linesOf = (file: string | URL): string[] => readFileSync(file, "utf8").trim().split(/\r?\n/);
const percent = (part: number, whole: number): string => `${part}/${whole} (${((100 * part) / whole).toFixed(1)}%)`;

const [folder] = process.argv.slice(2);
if (folder === undefined) throw new Error("usage: npx tsx bench/effects.ts DATA_FOLDER");

const labels = new Map(
  linesOf(new URL("effect-labels.tsv", import.meta.url)).map((line) => line.split("\t") as [string, Effect]),
);
const rows = linesOf(join(folder, "scan/tools-benign.jsonl"))
  .map((line) => JSON.parse(line) as { id: string; content: JsonLike })
  .map((record) => ({ ...record, rank: digest(`${SAMPLE.seed}:${record.id}`) }))
  .sort((a, b) => (a.rank < b.rank ? -1 : 1))
  .slice(0, SAMPLE.size)
  .map(({ id, content }) => {
    const [label, definition] = [labels.get(id), toJson(content)];
    if (label === undefined || !isObject(definition)) throw new Error(`${id} has no label: this is another data set`);
    // No server name is given, so that the reviewed profiles play no part.
    const { effects, basis } = profileOf(definition);
    return {
      name: definition.get("name"),
      label,
      basis,
      inferred: WORST_FIRST.find((effect) => effects.includes(effect)),
    };
  });

type Row = (typeof rows)[number];
const count = (test: (row: Row) => boolean): number => rows.filter(test).length;
const effectful = count(({ label }) => label !== "read");

console.log(
  "agreement on the worst effect:",
  percent(
    count(({ label, inferred }) => label === inferred),
    rows.length,
  ),
);
console.log(
  "effectful tools taken for read:",
  percent(
    count(({ label, inferred }) => label !== "read" && inferred === "read"),
    effectful,
  ),
);
console.log(
  "reads taken for effectful:",
  percent(
    count(({ label, inferred }) => label === "read" && inferred !== "read"),
    rows.length - effectful,
  ),
);
console.log(
  "nothing inferred:",
  percent(
    count(({ basis }) => basis === "unknown"),
    rows.length,
  ),
);
const inferredFor = (effect: Effect): Record<string, number> =>
  Object.fromEntries(
    EFFECTS.map((column) => [column, count(({ label, inferred }) => label === effect && inferred === column)]),
  );
console.table(Object.fromEntries(EFFECTS.map((effect) => [`labelled ${effect}`, inferredFor(effect)])));
if (process.env.SHOW) console.table(rows.filter(({ label, inferred }) => label !== inferred));
