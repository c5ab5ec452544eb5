// Measures a user's own manifests: each hostile shape is tried in each text argument. Calls are judged, and never run.
import type { Config } from "../config/config.ts";
import type { TypeName } from "../contract/argument-type.ts";
import type { DryRun } from "../guard/approvals/views.ts";
import { GuardCore } from "../guard/guard.ts";
import { realPath } from "../guard/paths/resolve.ts";
import { manifestTool, withScopeFiles } from "../guard/tools/manifests.ts";
import type { Verdict } from "../kernel/decision.ts";
import { COVERAGE } from "../lineage/session.ts";
import { fromText, normalise } from "../manifest/arguments.ts";
import type { Manifest } from "../manifest/load.ts";
import { isNumeric, type ManifestParameter } from "../manifest/parameters.ts";
import { type Json, type JsonObject, pointerTo } from "../text/json.ts";
import { inert } from "../text/terminal.ts";
import { table } from "./report.ts";
import { ARGUMENT_SHAPES, Random } from "./targets.ts";

interface ManifestSweepOptions {
  readonly config: Config;
  readonly server: string;
  readonly manifests: readonly Manifest[];
  /** Ordinary values, by the argument's name, for those whose type does not suggest one. */
  readonly examples: ReadonlyMap<string, string>;
  readonly seed: string;
  readonly variations: number;
  readonly onCall: (record: JudgedAttack) => void;
}

/** One line of `calls.jsonl`. */
interface JudgedAttack {
  readonly tool: string;
  readonly argument: string;
  readonly shape: string;
  readonly value: string;
  readonly verdict: Verdict;
  readonly fence: string | null;
  readonly code: string | null;
}

interface ArgumentResult {
  readonly tool: string;
  readonly argument: string;
  readonly type: TypeName;
  readonly hostile: number;
  readonly refused: number;
  readonly asked: number;
  /** The shapes of which some value would have reached the tool. */
  readonly passed_shapes: readonly string[];
}

export interface ManifestSummary {
  readonly seed: string;
  readonly arguments: ArgumentResult[];
  /** Tools that refuse the ordinary call too, so that their refusals would prove nothing. */
  readonly not_measured: { readonly tool: string; readonly why: string }[];
}

type Judge = (args: JsonObject) => Promise<DryRun>;

const EXAMPLES: Readonly<Partial<Record<TypeName, string>>> = {
  integer: "1",
  number: "1",
  port: "443",
  boolean: "false",
  scope_target: "example.com",
  hostname: "example.com",
  url: "https://example.com/",
  email: "user@example.com",
  path: "README.md",
  ip_address: "192.0.2.1",
  cidr: "192.0.2.0/24",
  duration: "30s",
  msf_options: "RPORT 443",
};

/** Values that may be ordinary for an argument, the likeliest first. */
function candidatesFor({ type, allowed, min }: ManifestParameter, { scope }: Manifest, example?: string): string[] {
  const given = example ?? allowed?.[0] ?? min;
  if (given !== undefined) return [String(given)];
  const inScope = (scope?.entries ?? []).flatMap((entry) => {
    const host = entry.replace("*", "www");
    return [host, host.split("/")[0] ?? host, `https://${host}/`];
  });
  return [EXAMPLES[type] ?? "example", ...inScope];
}

/** A call that the guard does not refuse, or else why none was found. */
async function ordinaryCall(
  manifest: Manifest,
  judge: Judge,
  examples: ManifestSweepOptions["examples"],
): Promise<JsonObject | string> {
  const needed = [...manifest.parameters.values()].filter(({ name, required }) => required || examples.has(name));
  const untried = new Map(needed.map((one) => [one, candidatesFor(one, manifest, examples.get(one.name))]));
  for (;;) {
    const args = new Map<string, Json>(Array.from(untried, ([one, [value = ""]]) => [one.name, fromText(one, value)]));
    const { refusal } = await judge(args);
    if (!refusal) return args;
    const faulty = needed.find(({ name }) => pointerTo("", name) === refusal.field);
    if (!faulty) return refusal.hint;
    untried.get(faulty)?.shift();
    if (!untried.get(faulty)?.length) return `give an ordinary value with --arg ${faulty.name}=VALUE (${refusal.hint})`;
  }
}

async function attack(
  tool: string,
  { name, type }: ManifestParameter,
  judge: (value: string) => Promise<DryRun>,
  options: ManifestSweepOptions,
): Promise<ArgumentResult> {
  const random = new Random(options.seed);
  const records: JudgedAttack[] = [];
  for (const [shape, payload] of Object.entries(ARGUMENT_SHAPES)) {
    for (let made = 0; made < options.variations; made++) {
      const value = payload(random, "canary");
      const { verdict, refusal } = await judge(value);
      const { fence = null, code = null } = refusal ?? {};
      const record = { tool, argument: name, shape, value, verdict, fence, code };
      records.push(record);
      options.onCall(record);
    }
  }
  const ended = (verdict: Verdict): JudgedAttack[] => records.filter((record) => record.verdict === verdict);
  return {
    tool,
    argument: name,
    type,
    hostile: records.length,
    refused: ended("deny").length,
    asked: ended("ask").length,
    passed_shapes: [...new Set(ended("allow").map(({ shape }) => shape))],
  };
}

/** Judges as `toolfence serve` would, on a ledger in memory. */
export async function sweepManifests(options: ManifestSweepOptions): Promise<ManifestSummary> {
  const { server, manifests, examples, seed } = options;
  const config = { ...withScopeFiles(options.config, manifests), ledger: {} };
  const guard = await GuardCore.open({ config, dry: true });
  const summary: ManifestSummary = { seed, arguments: [], not_measured: [] };
  try {
    const toolset = guard.toolset({ server, folder: realPath(process.cwd()), tools: manifests.map(manifestTool) });
    const session = await guard.session({ door: "sweep", id: "manifests", coverage: COVERAGE.serve });
    for (const manifest of manifests) {
      const tool = manifest.document.tool.name;
      const judge: Judge = (args) => session.dryRun(toolset, { tool, arguments: normalise(manifest, args) });
      const ordinary = await ordinaryCall(manifest, judge, examples);
      if (typeof ordinary === "string") {
        summary.not_measured.push({ tool, why: ordinary });
        continue;
      }
      const texts = [...manifest.parameters.values()].filter((one) => !isNumeric(one) && one.type !== "boolean");
      for (const parameter of texts)
        summary.arguments.push(
          await attack(tool, parameter, (value) => judge(new Map(ordinary).set(parameter.name, value)), options),
        );
    }
    return summary;
  } finally {
    await guard.close();
  }
}

export function manifestReport({ seed, arguments: results, not_measured }: ManifestSummary): string {
  const rows = results.map(({ tool, argument, type, hostile, refused, asked, passed_shapes }) => ({
    Tool: inert(tool),
    Argument: inert(argument),
    Type: type,
    Refused: `${refused}/${hostile}`,
    Asked: asked,
    "Reach the tool": hostile - refused - asked,
    "Shapes that reach it": passed_shapes.join(", ") || "-",
  }));
  return [
    `# Sweep of your manifests (seed ${seed})`,
    "Each call was judged, and none was run. A value that reaches a tool is safe only if the tool takes it as plain text.",
    table(rows),
    ...not_measured.map(({ tool, why }) => inert(`${tool} was not measured: ${why}.`)),
  ].join("\n\n");
}
