import { Argument, type Command } from "commander";
import { type Config, loadConfig } from "../../config/config.ts";
import { readToolList } from "../../config/json-files.ts";
import { explainHookCall } from "../../doors/hook/explain.ts";
import { type Explanation, explain, pinnedTools } from "../../guard/explain.ts";
import { GuardCore, type HostTools, localProxySession } from "../../guard/guard.ts";
import { realPath } from "../../guard/paths/resolve.ts";
import { planRestoration, restore } from "../../guard/policy-history.ts";
import { configWarnings, serversNamed } from "../../guard/tools/config-warnings.ts";
import { builtInTools } from "../../guard/tools/toolset.ts";
import { HOOKED_HOSTS } from "../../knowledge/hosts/index.ts";
import { PRESET_NAMES, PRESETS, type PresetName } from "../../policy/presets.ts";
import { Failure } from "../../text/failure.ts";
import { inert } from "../../text/terminal.ts";
import { counted } from "../../text/words.ts";
import { EXIT, subcommand, withExamples } from "../command.ts";
import { type LedgerFlags, ledgerSubcommand, withLedger, withLedgerOptions } from "../ledger-options.ts";
import { confirm, log, print, requireTerminal } from "../terminal.ts";

interface PolicyFlags extends LedgerFlags {
  readonly tools?: string;
  readonly name?: string;
  readonly session?: string;
}

const OUTCOMES = { allow: "It would run.", ask: "It would wait for a person.", deny: "It would be refused." };

function withKnownTools(
  flags: PolicyFlags,
  work: (guard: GuardCore, servers: readonly HostTools[]) => Promise<void>,
): Promise<void> {
  return withLedger(flags, async ({ pins }, { ledger, config }) => {
    const guard = await GuardCore.open({ config, ledger, log, dry: true });
    const folder = realPath(process.cwd());
    if (flags.tools === undefined) return work(guard, await pinnedTools(pins, folder));
    if (flags.name === undefined) throw new Failure("--tools needs --name, the server's name");
    return work(guard, [{ server: flags.name, folder, tools: readToolList(flags.tools) }]);
  });
}

async function check(guard: GuardCore, servers: readonly HostTools[]): Promise<void> {
  const toolsets = servers.map((server) => guard.toolset(server));
  const hosts = Array.from(serversNamed(guard.config, guard.policies.own), builtInTools);
  const warnings = [...toolsets.map((toolset) => toolset.known()), ...hosts].flatMap((known) =>
    configWarnings(guard.config, guard.policies.own, known),
  );
  for (const text of new Set(warnings.filter(({ blocks }) => blocks.length === 0).map(({ text }) => text))) log(text);
  const tools = toolsets.flatMap((toolset) => [...toolset.tools.values()]);
  const problems = new Set([
    ...warnings.filter(({ blocks }) => blocks.length > 0).map(({ text }) => text),
    ...tools.flatMap(({ policy }) => guard.policies.problemsWith(policy)),
  ]);
  for (const problem of problems) print(inert(problem));
  const { preset, policies } = guard.config;
  const checked = `the ${preset} preset and ${counted(policies.length, "policy file")} of your own`;
  if (problems.size > 0) process.exitCode = EXIT.refused;
  else print(`Valid: ${checked}, checked against ${counted(tools.length, "known tool")}.`);
}

function notPinned(address: string, servers: readonly HostTools[]): Failure {
  const names = [...new Set(servers.map(({ server }) => server))].join(", ");
  const known = names && `. The pinned servers are ${inert(names, 300)}`;
  return new Failure(
    `no pinned server has ${inert(address, 200)}; run it once behind the proxy, or pass --tools${known}`,
  );
}

function printExplanation({ verdict, lines }: Explanation, { mode }: Config): void {
  print([OUTCOMES[verdict], ...lines].join("\n  "));
  if (verdict === "allow") return;
  if (mode === "observe") print("  In observe mode it runs all the same.");
  process.exitCode = EXIT.refused;
}

async function explainCall(address: string, input: string, flags: PolicyFlags): Promise<void> {
  const host = flags.tools === undefined ? HOOKED_HOSTS.find(({ id }) => address.startsWith(`${id}/`)) : undefined;
  if (host) {
    const explanation = await explainHookCall(host, { ...flags, tool: address.slice(host.id.length + 1), input });
    return printExplanation(explanation, await loadConfig(flags.config));
  }
  return withKnownTools({ ...flags, name: address.split("/")[0] }, async (guard, servers) => {
    const tools = servers.find(({ server }) => address.startsWith(`${server}/`));
    if (!tools) throw notPinned(address, servers);
    const session = await guard.session(localProxySession(tools.folder));
    const call = { tool: address.slice(tools.server.length + 1), arguments: input };
    printExplanation(await explain(session, guard.toolset(tools), call), guard.config);
  });
}

const listVersions = (flags: PolicyFlags): Promise<void> =>
  withLedger(flags, async ({ policies }) => {
    const versions = await policies.list();
    for (const { version, at, by, origin } of versions)
      print(inert(`${version.slice(0, 12)}  ${new Date(at).toISOString()}  ${by}  ${origin}`));
    if (versions.length === 0) print("No config has been in force yet.");
  });

function restoreVersion(version: string, flags: PolicyFlags): Promise<void> {
  requireTerminal("restoring policies");
  return withLedger(flags, async ({ policies }, { config }) => {
    const plan = await planRestoration(policies, config, version);
    if (plan.preset !== config.preset)
      print(`That version had preset = "${plan.preset}"; set it in ${config.file} yourself.`);
    for (const { name } of plan.write) print(`write ${inert(name)}`);
    for (const name of plan.retire) print(`empty ${inert(name)}`);
    if (plan.write.length + plan.retire.length === 0) return print("The policy files are already as they were.");
    if (!(await confirm("Restore it?"))) return print("Nothing was changed.");
    restore(plan);
    print("Restored.");
  });
}

export default function define(command: Command): void {
  const explainExample = `toolfence policy explain filesystem/read_text_file '{"path":"~/.ssh/id_rsa"}'`;
  withExamples(command, "toolfence policy check --config toolfence.toml", explainExample);
  const withTools = (sub: Command): Command =>
    withLedgerOptions(sub).option("--tools <file>", "a saved tools/list, in place of the pinned servers");

  withTools(
    subcommand(
      command,
      "check",
      "validate the config and its policies, against the schemas of known tools",
      "check --config toolfence.toml",
    ),
  )
    .option("--name <name>", "the server that --tools belongs to")
    .action((flags: PolicyFlags) => withKnownTools(flags, check));
  withExamples(
    withTools(command.command("explain")),
    explainExample,
    "toolfence policy explain claude-code/Bash 'git push --force'",
  )
    .description("say what a host's hook or a proxy in this folder would do with a call, and why")
    .argument("<server/tool>", "a pinned server's tool, or a host's")
    .argument("[arguments]", "its arguments as JSON, or a shell command", "{}")
    .option("--session <id>", "count the prompts and answers of this session of the host")
    .action(explainCall);
  ledgerSubcommand(command, "versions", "list the versions of policies that have been in force").action(listVersions);
  ledgerSubcommand(
    command,
    "restore <version>",
    "write an earlier version's policy files back, keeping copies of the present ones",
    "restore 3fa9c2 --config toolfence.toml",
  ).action(restoreVersion);
  subcommand(command, "show", "print a built-in policy", "show strict")
    .addArgument(new Argument("[preset]").choices(PRESET_NAMES).default("balanced"))
    .action((preset: PresetName) => print(PRESETS[preset].trimEnd()));
}
