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
import { inert } from "../../text/terminal.ts";
import { type DefineCommand, EXIT, formatOption, log, print, withExamples } from "../command.ts";

interface ManifestFlags {
  readonly arg?: readonly string[];
  readonly format: "text" | "json";
  readonly scope?: string;
  readonly sandbox?: boolean;
  readonly config?: string;
}

const printJson = (value: JsonLike): void => print(canonical(toJson(value)));

function argumentsOf(manifest: Manifest, pairs: readonly string[] = []): JsonObject {
  const args = new Map<string, Json>();
  for (const pair of pairs) {
    const [name = "", ...rest] = pair.split("=");
    if (rest.length === 0) throw new Failure("--arg takes NAME=VALUE");
    if (args.has(name)) throw new Failure(`--arg ${inert(name)} is given twice`);
    args.set(name, fromText(manifest.parameters.get(name), rest.join("=")));
  }
  return normalise(manifest, args);
}

function reportRefusal(refusal: Refusal, { format }: ManifestFlags): void {
  const { code, field, hint } = refusal;
  if (format === "json") printJson({ refusal: { ...refusal } });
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
  else if (flags.format === "json") printJson(plan.value.details);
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
    import("../../guard/manifests.ts"),
    import("../../doors/serve/run-once.ts"),
  ]);
  const guard = await GuardCore.open({ config: withScopeFiles(await loadConfig(flags.config), [manifest]), log });
  const ran = await runOnce(guard, manifest, args).finally(() => guard.close());
  if (!ran.ok) return reportRefusal(ran.refusal, flags);
  print(runAsText(manifest, ran.value).trimEnd());
  if (ran.value.failed) process.exitCode = EXIT.refused;
}

const withCallFlags = (command: Command): Command =>
  command
    .argument("<file>", "a .clad.toml file")
    .option("--arg <name=value>", "an argument; repeat it for each", (pair, earlier: string[] = []) => [
      ...earlier,
      pair,
    ])
    .option("--scope <file>", "the scope file (default: the nearest scope.toml)")
    .addOption(formatOption("how to print a plan or a refusal"));

const define: DefineCommand = (command) => {
  const example = "examples/manifests/git_log.clad.toml";
  withExamples(
    command,
    "toolfence manifest validate examples/manifests",
    `toolfence manifest run ${example} --arg count=3`,
  );
  withExamples(command.command("validate"), "toolfence manifest validate examples/manifests")
    .description("check manifests, and point out likely mistakes")
    .argument("<paths...>", ".clad.toml files, or folders of them")
    .action(validate);
  withExamples(command.command("schema"), `toolfence manifest schema ${example}`)
    .description("print the MCP tool definition")
    .argument("<file>", "a .clad.toml file")
    .action((file: string) => printJson(definitionOf(loadManifest(file))));
  withCallFlags(withExamples(command.command("test"), `toolfence manifest test ${example} --arg count=3`))
    .description("check arguments and show what would run, running nothing")
    .action(dryRun);
  withCallFlags(withExamples(command.command("run"), `toolfence manifest run ${example} --arg count=3`))
    .description("run the tool behind the guard, and print its envelope")
    .option("--config <file>", "the config to use (default: your own)")
    .option("--sandbox", "confine it even if it has no [sandbox]: it may only read the working folder")
    .action(run);
};
export default define;
