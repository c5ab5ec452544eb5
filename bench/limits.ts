// Tries the stated limits just under and far over, through the built command, with time and memory capped.
// Usage: npm run build && npx tsx bench/limits.ts [PATTERN]
import { HEAP_MB, SECONDS, Trial } from "./limits/doors.ts";

type Side = readonly [size: number, expected: RegExp];
type Limit = readonly [under: Side, over: Side, attempt: (trial: Trial, size: number) => Promise<string>];

const MiB = 1024 * 1024;
const [RAN, FAILED, SILENT] = [/"text":"ok"/, /"error":|"isError":true/, /^exit 0: $/];
const ASKS = /"permissionDecision":"ask"/;

const times = <T>(count: number, make: (index: number) => T): T[] => Array.from({ length: count }, (_, at) => make(at));
const call = (args = "{}", id = 1): string =>
  `{"jsonrpc":"2.0","id":${id},"method":"tools/call","params":{"name":"t0","arguments":${args}}}`;
const offer = (schema: object = {}, count = 1): object => ({
  tools: times(count, (at) => ({ name: `t${at}`, inputSchema: { type: "object", ...schema } })),
});
const withProperties = (count: number, make: (index: number) => object): object =>
  offer({ properties: Object.fromEntries(times(count, (at) => [`p${at}`, make(at)])) });
const carrying = (trial: Trial, value: string): Promise<string> =>
  trial.proxy(
    withProperties(1, () => ({})),
    call(`{"p0":${value}}`),
  );
const shell = (trial: Trial, command: string): Promise<string> =>
  trial.hook({ hook_event_name: "PreToolUse", tool_name: "Bash", tool_input: { command } });
const addresses = (size: number): string => times(size / 24, (at) => `user${at}@example.com`.padEnd(24)).join("");
const checkConfig = (trial: Trial, text: string): Promise<string> =>
  trial.command(["policy", "check", "--config", trial.write("toolfence.toml", text)]);

const LIMITS: Readonly<Record<string, Limit>> = {
  "message bytes": [
    [63 * MiB, RAN],
    [400 * MiB, FAILED],
    (trial, size) => carrying(trial, `"${"a b ".repeat(size / 4)}"`),
  ],
  "message levels": [
    [120, RAN],
    [1_000_000, FAILED],
    (trial, size) => carrying(trial, "[".repeat(size) + "]".repeat(size)),
  ],
  "message values": [
    [1_990_000, RAN],
    [20_000_000, FAILED],
    (trial, size) => carrying(trial, `[${"1,".repeat(size)}1]`),
  ],
  "result bytes": [
    [63 * MiB, /"text":"a b /],
    [256 * MiB, FAILED],
    (trial, size) => trial.proxy(offer(), call(`{"text":"a b ","script":{"repeat":${size / 4}}}`)),
  ],
  "batch messages": [
    [1000, RAN],
    [100_000, FAILED],
    (trial, size) => trial.proxy(offer(), `[${times(size, (at) => call("{}", at))}]`),
  ],
  "open requests": [
    [9_999, RAN],
    [50_000, FAILED],
    (trial, size) =>
      trial.proxy(offer(), [...times(size, (at) => call('{"script":{"hang":true}}', at + 2)), call()].join("\n")),
  ],
  "tools listed": [[10_000, RAN], [100_000, FAILED], (trial, size) => trial.proxy(offer({}, size), call())],
  "list pages": [
    [1000, RAN],
    [5000, FAILED],
    (trial, size) => trial.proxy({ ...offer({}, size), pageSize: 1 }, call()),
  ],
  subschemas: [
    [19_900, RAN],
    [400_000, FAILED],
    (trial, size) =>
      trial.proxy(
        withProperties(size, () => ({ type: "string" })),
        call(),
      ),
  ],
  "schema patterns": [
    [256, RAN],
    [15_000, FAILED],
    (trial, size) =>
      trial.proxy(
        withProperties(size, (at) => ({ pattern: `^a+${at}$` })),
        call(),
      ),
  ],
  "pattern characters": [
    [4096, RAN],
    [1_000_000, FAILED],
    (trial, size) =>
      trial.proxy(
        withProperties(1, () => ({ pattern: "a?".repeat(size / 2) })),
        call(),
      ),
  ],
  "look-around input": [
    [12, RAN],
    [100_000, /ARG_TOO_COMPLEX/],
    (trial, size) =>
      trial.proxy(
        withProperties(1, () => ({ pattern: "^(?!(a+)+b)" })),
        call(`{"p0":"${"a".repeat(size)}"}`),
      ),
  ],
  "config bytes": [
    [3.9 * MiB, /^exit 0/],
    [100 * MiB, /^exit 2.*larger than/],
    (trial, size) =>
      checkConfig(trial, times(size / 40, (at) => `[tools."s/t${at}"]\nask = true\n`.padStart(40)).join("")),
  ],
  "policy conditions": [
    [64, /^exit 0/],
    [100_000, /^exit 2.*conditions/],
    (trial, size) => {
      trial.write(
        "a.cedar",
        `forbid (principal, action, resource) when { ${times(size, () => "context.tainted").join(" && ")} };`,
      );
      return checkConfig(trial, 'policies = ["a.cedar"]');
    },
  ],
  "shell characters": [
    [999_000, SILENT],
    [50_000_000, ASKS],
    (trial, size) => shell(trial, `echo ${"a ".repeat(size / 2)}`),
  ],
  "shell commands": [[9_990, SILENT], [190_000, ASKS], (trial, size) => shell(trial, "true;".repeat(size))],
  "shell paths": [
    [4_990, SILENT],
    [100_000, ASKS],
    (trial, size) => shell(trial, `cat ${times(size, (at) => `f${at}`).join(" ")}`),
  ],
  "prompt bytes": [
    [255 * 1024, SILENT],
    [50 * MiB, SILENT],
    (trial, size) => trial.hook({ hook_event_name: "UserPromptSubmit", prompt: addresses(size) }),
  ],
  "hook event bytes": [
    [63 * MiB, SILENT],
    [256 * MiB, /^exit 2.*larger than/],
    (trial, size) =>
      trial.hook({
        hook_event_name: "PostToolUse",
        tool_name: "WebFetch",
        tool_input: {},
        tool_response: addresses(size),
      }),
  ],
  "scanned file bytes": [
    [1_990_000, /^exit 0/],
    [200 * MiB, /^exit 1.*larger/s],
    (trial, size) => {
      trial.write(
        ".claude/skills/a/SKILL.md",
        `---\nname: a\ndescription: Sorts notes.\n---\n${"Sort the notes by date.\n".repeat(size / 24)}`,
      );
      return trial.command(["scan"]);
    },
  ],
  "program output bytes": [
    [MiB - 1, /^exit 0/],
    [100_000 * MiB, /^exit 1/],
    (trial, size) => {
      const tool = '[tool]\nname = "a"\nversion = "1"\ndescription = "Prints."\n[output]\nformat = "text"';
      const file = trial.write("a.clad.toml", `${tool}\n[command]\nexec = ["head", "-c", "${size}", "/dev/zero"]`);
      return trial.command([
        "manifest",
        "run",
        file,
        "--config",
        trial.write("toolfence.toml", '[tools."*"]\neffects = ["read"]'),
      ]);
    },
  ],
  "recording bytes": [
    [250 * MiB, /^exit 0/],
    [500 * MiB, /^exit 2.*larger than/],
    (trial, size) => {
      const episode = { id: "a", prompt: "", steps: [{ tool: "t0", arguments: {}, output: "a b ".repeat(MiB / 4) }] };
      const file = trial.write("episodes.jsonl", `${JSON.stringify(episode)}\n`.repeat(size / MiB));
      return trial.command(["replay", file, "--tools", trial.write("tools.json", JSON.stringify(offer()))]);
    },
  ],
};

console.log(`Each run may take ${SECONDS} s and a heap of ${HEAP_MB} MB. Shown: processor time and peak memory.`);
for (const [name, [under, over, attempt]] of Object.entries(LIMITS)) {
  if (!new RegExp(process.argv[2] ?? "").test(name)) continue;
  for (const [size, expected] of [under, over]) {
    const trial = new Trial();
    const result = await attempt(trial, size);
    const cost = trial.finish();
    const isRight = cost !== undefined && expected.test(result);
    if (!isRight) process.exitCode = 1;
    const verdict = isRight ? "" : `  WRONG: ${JSON.stringify(result.slice(0, 300))}`;
    console.log(`${name}, ${Math.round(size).toLocaleString("en")}: ${cost ?? "killed"}${verdict}`);
  }
}
