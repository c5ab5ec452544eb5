import type { Command } from "commander";
import type { Refusal } from "../../kernel/refusal.ts";
import { argumentCheck, fromText, normalise } from "../../manifest/arguments.ts";
import { definitionOf, runAsText } from "../../manifest/definition.ts";
import { manifestFiles } from "../../manifest/files.ts";
import { loadManifest, type Manifest } from "../../manifest/load.ts";
import { planOf, whyNotRunnable } from "../../manifest/run.ts";
import { ignoredKeys, warningsAbout } from "../../manifest/warnings.ts";
import { Failure } from "../../text/failure.ts";
import { canonical, type Json, type JsonLike, type JsonObject, toJson } from "../../text/json.ts";
import { inert, inertJson } from "../../text/terminal.ts";
import {
  type ConfigFlags,
  configOption,
  EXIT,
  type FormatFlags,
  formatOption,
  nameAndValue,
  repeated,
  subcommand,
  withExamples,
} from "../command.ts";
import { log, print } from "../terminal.ts";

interface ManifestFlags extends ConfigFlags, FormatFlags {
  readonly arg?: readonly string[];
  readonly scope?: string;
  readonly sandbox?: boolean;
}

const printCanonical = (value: JsonLike): void => print(inertJson(canonical(toJson(value))));

/** A backspace or a bare carriage return would let a tool's output hide part of itself on a terminal. */
const printOutput = (text: string): void =>
  print(process.stdout.isTTY ? text.replace(/(?![\t\n]|\r\n)\p{Cc}/gu, (control) => inert(control)) : text);

function argumentsOf(manifest: Manifest, pairs: readonly string[] = []): JsonObject {
  const args = new Map<string, Json>();
  for (const [name, value] of pairs.map(nameAndValue)) {
    if (args.has(name)) throw new Failure(`--arg ${inert(name)} is given twice`);
    args.set(name, fromText(manifest.parameters.get(name), value));
  }
  return normalise(manifest, args);
}

function reportRefusal(refusal: Refusal, { format }: ManifestFlags): void {
  const { code, field, hint } = refusal;
  if (format === "json") printCanonical({ refusal: { ...refusal } });
  else log(inert(`refused${field ? ` ${field.slice(1)}` : ""}: ${hint} (${code})`));
  process.exitCode = EXIT.refused;
}

function validate(places: readonly string[]): void {
  for (const file of places.flatMap(manifestFiles)) {
    try {
      const manifest = loadManifest(file);
      for (const line of warningsAbout(manifest)) log(`warning: ${inert(line)}`);
      print(`${inert(file)}: ${manifest.document.tool.name} is valid`);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      for (const line of error.message.split("\n")) log(inert(line));
      process.exitCode = EXIT.refused;
    }
  }
}

function dryRun(file: string, flags: ManifestFlags): void {
  const manifest = loadManifest(file, { scopeFile: flags.scope });
  const args = argumentsOf(manifest, flags.arg);
  const checked = argumentCheck(manifest)(args);
  const plan = checked.ok ? planOf(manifest, args) : checked;
  if (!plan.ok) reportRefusal(plan.refusal, flags);
  else if (flags.format === "json") printCanonical(plan.value.details);
  else print(inert(plan.value.command));
}

async function run(file: string, flags: ManifestFlags): Promise<void> {
  const manifest = loadManifest(file, { scopeFile: flags.scope, sandbox: flags.sandbox });
  const why = whyNotRunnable(manifest);
  if (why) throw new Failure(why);
  for (const line of ignoredKeys(file)) log(`warning: ${inert(line)}`);
  const args = argumentsOf(manifest, flags.arg);
  const [{ loadConfig }, { GuardCore }, { withScopeFiles }, { runOnce }] = await Promise.all([
    import("../../config/config.ts"),
    import("../../guard/guard.ts"),
    import("../../guard/tools/manifests.ts"),
    import("../../doors/serve/serve.ts"),
  ]);
  const guard = await GuardCore.open({ config: withScopeFiles(await loadConfig(flags.config), [manifest]), log });
  const ran = await runOnce(guard, manifest, args).finally(() => guard.close());
  if (!ran.ok) return reportRefusal(ran.refusal, flags);
  printOutput(runAsText(manifest, ran.value).trimEnd());
  if (ran.value.failed) process.exitCode = EXIT.refused;
}

const withCallOptions = (command: Command): Command =>
  command
    .argument("<file>", "a .clad.toml file")
    .option("--arg <name=value>", "an argument; repeat it for each", repeated)
    .option("--scope <file>", "the scope file (default: the nearest scope.toml)")
    .addOption(formatOption("how to print a plan or a refusal"));

export default function define(command: Command): void {
  const example = "examples/manifests/git_log.clad.toml";
  withExamples(
    command,
    "toolfence manifest validate examples/manifests",
    `toolfence manifest run ${example} --arg count=3`,
  );
  subcommand(command, "validate", "check manifests, and point out likely mistakes", "validate examples/manifests")
    .argument("<paths...>", ".clad.toml files, or folders of them")
    .action(validate);
  subcommand(command, "schema", "print the MCP tool definition", `schema ${example}`)
    .argument("<file>", "a .clad.toml file")
    .action((file: string) => printCanonical(definitionOf(loadManifest(file))));
  withCallOptions(
    subcommand(
      command,
      "test",
      "check arguments and show what would run, running nothing",
      `test ${example} --arg count=3`,
    ),
  ).action(dryRun);
  withCallOptions(
    subcommand(command, "run", "run the tool behind the guard, and print its envelope", `run ${example} --arg count=3`),
  )
    .addOption(configOption())
    .option("--sandbox", "confine it even if it has no [sandbox]: it may only read the working folder")
    .action(run);
}
