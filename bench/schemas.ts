// Usage: npx tsx bench/schemas.ts DATA_FOLDER
// Compiles every published schema in DATA_FOLDER/scan/tools-benign.jsonl, then times a typical check.
import fs from "node:fs";
import path from "node:path";
import { compileContract } from "../src/contract/contract.ts";
import { type Json, member } from "../src/text/json.ts";
import { parseJson } from "../src/text/parse-json.ts";

function parse(text: string): Json {
  const parsed = parseJson(text);
  if (!parsed.ok) throw new Error(parsed.fault.message);
  return parsed.value;
}

function microseconds(work: () => unknown): number {
  const rounds = Array.from({ length: 9 }, () => {
    const start = performance.now();
    for (let call = 0; call < 20_000; call++) work();
    return (performance.now() - start) / 20;
  });
  return rounds.sort((a, b) => a - b)[4] ?? 0;
}

const [folder] = process.argv.slice(2);
if (!folder) throw new Error("usage: npx tsx bench/schemas.ts DATA_FOLDER");
const lines = fs.readFileSync(path.join(folder, "scan/tools-benign.jsonl"), "utf8").trim().split("\n");
const tools = lines.map(parse).flatMap((record) => {
  const schema = member(record, "content", "inputSchema");
  return schema === undefined ? [] : [{ id: member(record, "id"), schema }];
});
const start = performance.now();
const refusals = tools.flatMap(({ id, schema }) => {
  const contract = compileContract(schema);
  return contract.ok ? [] : [`${id}: ${contract.refusal.hint}`];
});
const elapsed = performance.now() - start;
const share = 1 - refusals.length / tools.length;
for (const refusal of refusals) console.log(refusal);
console.log(`${tools.length - refusals.length} of ${tools.length} schemas compile (${(share * 100).toFixed(2)}%)`);
console.log(`compile: ${((elapsed / tools.length) * 1000).toFixed(0)} µs a schema, on average`);

const text = '{"target":"scan.example.com","ports":[22,443],"verbose":true}';
const args = parse(text);
const schema = parse(`{"type":"object","required":["target"],"properties":{"target":{"type":"string"},
  "ports":{"type":"array","items":{"type":"integer"}},"verbose":{"type":"boolean"}}}`);
const baseline = microseconds(() => JSON.parse(text));
for (const [label, types] of [
  ["schema", {}],
  ["schema and scope_target", { target: { type: "scope_target" } }],
] as const) {
  const contract = compileContract(schema, types);
  if (!contract.ok || !contract.value.check(args).ok) throw new Error("the sample call must pass");
  const cost = microseconds(() => contract.value.check(args));
  console.log(
    `check, ${label}: ${cost.toFixed(1)} µs, ${(cost / baseline).toFixed(1)} times JSON.parse of the arguments`,
  );
}
process.exitCode = share >= 0.99 ? 0 : 1;
