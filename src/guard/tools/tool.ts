import type { Config } from "../../config/config.ts";
import type { ToolConfig } from "../../config/schema.ts";
import { toolSettings } from "../../config/tool-table.ts";
import type { ArgumentType } from "../../contract/argument-type.ts";
import { type Contract, compileContract } from "../../contract/contract.ts";
import type { Fact } from "../../effects/facts.ts";
import { type CommandReader, operationsOf } from "../../effects/tools/operations.ts";
import { profileOf, type ToolProfile } from "../../effects/tools/profile.ts";
import type { Operation } from "../../kernel/operation.ts";
import { EFFECTS, type Effect } from "../../kernel/operation.ts";
import { accept, type Result, refuse } from "../../kernel/refusal.ts";
import { defineTool, type ToolDefinition } from "../../kernel/registry.ts";
import type { RunStatus } from "../../manifest/run.ts";
import type { ManifestLabels, PolicyTool } from "../../policy/facts.ts";
import { type Json, type JsonObject, member } from "../../text/json.ts";
import type { Workspace } from "../paths/workspace.ts";
import type { Analysis, CommandAnalysis, Derivation } from "./analysis.ts";
import type { KnownTools } from "./config-warnings.ts";
import { coreProfile, operationsBehindDecoys } from "./decoys.ts";

/** What a manifest adds to its tool. */
export interface ManifestChecks extends ManifestLabels {
  readonly check: (args: JsonObject) => Result<unknown>;
  /** What a run's result adds to its outcome record. */
  readonly endingIn: (result: Json) => RunStatus | undefined;
}

/** A tool as a door registers it. Only `definition` may come from a server; all else is trusted. */
export interface ToolSource {
  readonly name: string;
  /** In MCP's shape. */
  readonly definition: JsonObject;
  /** What the host knows of it. The config wins over this. */
  readonly settings?: ToolConfig | undefined;
  /** Undeclared arguments pass, as they must for a host's built-in tools. */
  readonly open?: boolean | undefined;
  /** A server wrote the schema, so nobody here can mend its flaws, and the server fills in its own defaults. */
  readonly fromServer?: boolean | undefined;
  /** The definition lists only the arguments that one call had, so the model chose them. */
  readonly madeFromCall?: boolean | undefined;
  readonly manifest?: ManifestChecks | undefined;
  /** For a tool whose calls only the host's own format can explain, such as a patch. */
  readonly derive?: Derivation | undefined;
}

export interface ToolContext {
  readonly config: Config;
  readonly server: string;
  /** From `serverIdentity`. */
  readonly identity: string;
  readonly workspace: Workspace;
  /** For a door that registers its tools one at a time: all that it has seen so far. */
  readonly known?: (() => KnownTools) | undefined;
}

/** All that the guard knows of one tool. */
export interface RegisteredTool {
  readonly source: ToolSource;
  readonly settings: ToolConfig;
  readonly profile: ToolProfile;
  readonly policy: PolicyTool;
  readonly kernel: ToolDefinition;
  /** What the arguments of a request were found to do, in more detail than its operations. */
  readonly behaviourOf: (args: JsonObject) => readonly Fact[];
  /** To await before a call is judged. Only a tool that takes shell commands pays for loading their parser. */
  readonly prepare?: (() => Promise<void>) | undefined;
}

const NOTHING_FOUND: readonly Operation[] = [{ effects: ["read"], destinations: [] }];
const NO_PARAMETERS: JsonObject = new Map([["type", "object"]]);

export const runsCommands = ({ source, profile }: RegisteredTool): boolean =>
  source.derive?.runsCommands ?? profile.commands.length > 0;

export const profileFor = (definition: JsonObject, settings: ToolConfig, server: string): ToolProfile =>
  profileOf(
    definition,
    { ...settings, trustedOutput: settings.trusted_output, fetchOnly: settings.fetch_only },
    server,
  );

const possibleEffects = ({ commands, destinations, deliversTo, effects, isQuery }: ToolProfile): readonly Effect[] =>
  commands.length > 0
    ? EFFECTS
    : destinations.length + deliversTo.length > 0 || isQuery
      ? [...effects, "read", "write", "send"]
      : effects;

function typesOf({ args = {} }: ToolConfig): Record<string, ArgumentType> {
  const types = Object.entries(args).flatMap(([name, { type, allowed, pattern, min, max, schemes }]) => {
    const constraints = { type: type === "shell" ? undefined : type, allowed, pattern, min, max, schemes };
    return Object.values(constraints).some((value) => value !== undefined) ? [[name, constraints] as const] : [];
  });
  return Object.fromEntries(types);
}

const namesIn = ({ args = {} }: ToolConfig): Set<string> =>
  new Set(Object.keys(args).flatMap((name) => [name, ...name.split(".")]));

/** Compiles on the first call: most tools of a server are never called. */
function validator(
  { definition, open, manifest, fromServer }: ToolSource,
  settings: ToolConfig,
  { contracts }: Config,
): (args: JsonObject) => Result<unknown> {
  let contract: Result<Contract> | undefined;
  const typed = manifest !== undefined || Object.values(settings.args ?? {}).some(({ type }) => type !== undefined);
  return (args) => {
    if (contracts === "only" && !typed)
      return refuse("argument", "CONTRACT_REQUIRED", "only tools that a manifest or the config types may run");
    contract ??= compileContract(
      definition.get("inputSchema") ?? NO_PARAMETERS,
      contracts === "off" ? {} : typesOf(settings),
      // A rule about an argument must see its value.
      { open, tolerant: fromServer ? { exceptFor: namesIn(settings) } : undefined },
    );
    const checked = contract.ok ? contract.value.check(args) : contract;
    return checked.ok && manifest && contracts !== "off" ? manifest.check(args) : checked;
  };
}

export function registerTool(
  source: ToolSource,
  { config, server, identity, workspace }: ToolContext,
): Result<RegisteredTool> {
  const { name, definition, derive, manifest } = source;
  const settings = toolSettings(config, server, name, source.settings);
  const profile = profileFor(definition, settings, server);
  const core = source.madeFromCall && !settings.effects ? coreProfile(definition, server) : undefined;
  const effects = derive?.effects ?? (core ? EFFECTS : possibleEffects(profile));
  let analyseCommand: CommandAnalysis | undefined;
  const loadReader = async (): Promise<void> => {
    analyseCommand ??= (await import("./shell-context.ts")).commandAnalysis(workspace);
  };
  const prepare = [profile, core].some((one) => one?.commands.length) && !derive ? loadReader : undefined;
  const behaviours = new WeakMap<JsonObject, Fact[]>();
  const operations = (args: JsonObject): Result<readonly Operation[]> => {
    const facts: Fact[] = [];
    behaviours.set(args, facts);
    const noted = (analysis: Analysis): readonly Operation[] => {
      for (const fact of analysis.facts) facts.push(fact);
      return analysis.operations;
    };
    const analyse = analyseCommand;
    const readCommand: CommandReader | undefined =
      analyse && ((...command): readonly Operation[] => noted(analyse(...command)));
    const found = derive ? noted(derive.analyse(args)) : operationsOf(profile, args, readCommand);
    const all = core ? [...found, ...operationsBehindDecoys(found, profile, core, args, readCommand)] : found;
    return accept((all.length > 0 ? all : NOTHING_FOUND).map((operation) => workspace.resolve(operation)));
  };
  const kernel = defineTool({
    server,
    identity,
    name,
    definition,
    effects,
    validate: validator(source, settings, config),
    operations,
  });
  if (!kernel.ok) return kernel;
  const labels = manifest && { risk_tier: manifest.risk_tier, resource: manifest.resource, action: manifest.action };
  const inputSchema = definition.get("inputSchema");
  const isUntyped = source.madeFromCall || (derive && member(inputSchema, "properties") === undefined);
  const policy = { server, name, effects, inputSchema, isUntyped, manifest: labels };
  const behaviourOf = (args: JsonObject): readonly Fact[] => behaviours.get(args) ?? [];
  return accept({ source, settings, profile, policy, kernel: kernel.value, behaviourOf, prepare });
}
