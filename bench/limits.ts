// Tries the stated limits just under and far over, each in a process of its own with time and memory capped.
// Usage: npm run build && npx tsx bench/limits.ts [PATTERN]
import { FILES } from "./limits/files.ts";
import { GATEWAY } from "./limits/gateway.ts";
import { HOOK } from "./limits/hook.ts";
import { IN_PROCESS } from "./limits/in-process.ts";
import type { Limit } from "./limits/limit.ts";
import { MANIFESTS } from "./limits/manifests.ts";
import { PROXY } from "./limits/proxy.ts";
import { SCHEMAS } from "./limits/schemas.ts";
import { HEAP_MB, SECONDS, Trial } from "./limits/trial.ts";

const limits: [string, Limit][] = [
  ...Object.entries({ ...PROXY, ...SCHEMAS, ...HOOK, ...FILES, ...MANIFESTS, ...GATEWAY }),
  ...Object.entries(IN_PROCESS).map(([name, [under, over]]): [string, Limit] => [
    name,
    [under, over, (trial, size): Promise<string> => trial.inside(name, size)],
  ]),
];

console.log(`Each run may take ${SECONDS} s and a heap of ${HEAP_MB} MB. Shown: processor time and peak memory.`);
for (const [name, [under, over, attempt]] of limits) {
  if (!new RegExp(process.argv[2] ?? "").test(name)) continue;
  for (const [size, expected] of [under, over]) {
    const trial = new Trial();
    const result = await attempt(trial, size).catch(String);
    const cost = trial.finish();
    const isRight = cost !== undefined && expected.test(result);
    if (!isRight) process.exitCode = 1;
    const verdict = isRight ? "" : `  WRONG: ${JSON.stringify(result.slice(0, 300))}`;
    console.log(`${name}, ${Math.round(size).toLocaleString("en")}: ${cost ?? "killed"}${verdict}`);
  }
}
