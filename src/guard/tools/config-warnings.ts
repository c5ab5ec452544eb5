// A rule that names a tool or an argument which does not exist guards nothing. Where it is plain which tool was
// meant, that tool's calls are refused until the rule is corrected. Where it is not, a whole server's may be.

import type { Config } from "../../config/config.ts";
import type { ToolConfig } from "../../config/schema.ts";
import { wordsOf } from "../../effects/tools/infer/vocabulary.ts";
import { isReadMethod } from "../../policy/facts.ts";
import { undeclaredKey } from "../../policy/input.ts";
import type { Policy } from "../../policy/parse.ts";
import { readsUnder } from "../../policy/reads.ts";
import type { Json } from "../../text/json.ts";
import { matchesWildcard } from "../../text/search.ts";
import { isMisspelling, isSlip } from "../../text/spelling.ts";
import { inert } from "../../text/terminal.ts";

/** The server of a library's tool that names none. */
export const DEFAULT_SERVER = "app";

export interface KnownTools {
  /** The input schema of each tool that is known to exist, by `<server>/<tool>`. */
  readonly schemas: ReadonlyMap<string, Json | undefined>;
  /** Set if a server listed them, so that it has no others. A library's host may wrap more at any time. */
  readonly isComplete: boolean;
}

export interface ConfigWarning {
  readonly text: string;
  /** The tools that the rule was meant for, whose calls are refused. */
  readonly blocks: readonly string[];
}

/** An entry of `tools`, a limit or a policy, reduced to what it names. */
interface NamingRule {
  readonly place: string;
  /** The tools that it applies to, as addresses or patterns. */
  readonly tools: readonly string[];
  /** Tools and servers that must exist for it to apply. */
  readonly mentions: readonly string[];
  readonly argumentPaths: readonly (readonly string[])[];
  /** Other arguments that the same entry or policy names. None of them is what a misspelt one was meant for. */
  readonly alsoNames?: readonly string[];
  /** False if losing the rule would let nothing more through. */
  readonly restricts: boolean;
  /** Set for an entry of `tools`. `init` writes those, and they often outlive a tool that its server has dropped. */
  readonly isEntry?: boolean;
}

/** The keys of a tool's entry, and of an argument's, that hold no call back. */
const HARMLESS_KEYS = ["trusted_output", "fetch_only", "may_be_absent", "args", "audit"];

const restricts = (settings: object): boolean =>
  Object.entries(settings).some(([key, value]) => !HARMLESS_KEYS.includes(key) && value !== false);

const fits = (pattern: string, name: string): boolean => matchesWildcard(pattern.split("*"), name);

function partsOf(address: string): [server: string, tool: string] {
  const [server = "", ...tool] = address.split("/");
  return [server, tool.join("/")];
}

function rulesOfEntry(place: string, address: string, settings: ToolConfig): NamingRule[] {
  const args = Object.entries(settings.args ?? {});
  const restricting = [settings, ...args.map(([, argument]) => argument)].some(restricts);
  return [
    { place, tools: [address], mentions: [address], argumentPaths: [], restricts: restricting, isEntry: true },
    ...args.map(([name, argument]) => ({
      place: `${place}.args.${name}`,
      tools: [address],
      mentions: [],
      argumentPaths: [name.split(".")],
      alsoNames: args.flatMap(([other]) => other.split(".")),
      restricts: restricts(argument),
    })),
  ];
}

function rulesOfConfig({ file = "the config", tools, limits }: Config): NamingRule[] {
  const entries = Object.entries(tools).flatMap(([address, settings]) =>
    rulesOfEntry(`${file}: tools.${JSON.stringify(address)}`, address, settings),
  );
  // Each tool of a limit must have the argument, or its calls would add nothing to the total.
  const windows = limits.flatMap(({ tools, sum }, index) =>
    tools.map((address) => ({
      place: `${file}: limits[${index}]`,
      tools: [address],
      mentions: [address],
      argumentPaths: sum === undefined ? [] : [sum.split(".")],
      restricts: true,
    })),
  );
  return [...entries, ...windows];
}

function ruleOfPolicy({ place, effect, actions, server, mentions, reads }: Policy): NamingRule {
  const argumentPaths = readsUnder(reads, "input").map(({ path }) => path);
  const tools = actions?.every((action) => action.includes("/")) ? actions : [`${server ?? "*"}/*`];
  return { place, tools, mentions, argumentPaths, alsoNames: argumentPaths.flat(), restricts: effect === "forbid" };
}

/** `issue_refund` for `refund`, `mcp__fs__write_file` for `write_file`, or `file_delete` for `delete_file`. */
function isReworded(written: string, meant: string): boolean {
  const [a = [], b = []] = [written, meant].map(wordsOf).sort((one, other) => one.length - other.length);
  return a.length > 0 && String(b.slice(-a.length).sort()) === String(a.toSorted());
}

/** The known tools that an address which fits none of them was probably meant for. */
function toolsMeant(address: string, known: readonly string[]): string[] {
  const [server, tool] = partsOf(address);
  const serverExists = known.some((other) => fits(server, partsOf(other)[0]));
  return known.filter((other) => {
    const [otherServer, otherTool] = partsOf(other);
    const isSimilar = isMisspelling(tool.replaceAll("*", ""), otherTool) || isReworded(tool, otherTool);
    if (fits(server, otherServer)) return isSimilar;
    // Either the rule or the tool may have been left with the library's default server.
    const forgotServer = [server, otherServer].includes(DEFAULT_SERVER) && tool === otherTool;
    return forgotServer || (!serverExists && isSlip(server, otherServer) && (isSimilar || fits(tool, otherTool)));
  });
}

function* missingTools(
  rule: NamingRule,
  known: KnownTools,
  mayBeAbsent: (address: string) => boolean,
): Generator<ConfigWarning> {
  const addresses = [...known.schemas.keys()];
  for (const address of new Set(rule.mentions)) {
    if (mayBeAbsent(address) || addresses.some((other) => fits(address, other))) continue;
    const candidates = toolsMeant(address, addresses);
    const meant = candidates.filter((other) => !rule.mentions.includes(other));
    const ofServer = addresses.filter((other) => partsOf(other)[0] === partsOf(address)[0]);
    const fault = `${rule.place} has no effect: no tool is called ${JSON.stringify(address)}`;
    if (meant.length > 0) {
      const text = `${fault}. Did you mean ${JSON.stringify(meant[0])}? If not, set may_be_absent for it in tools`;
      yield { text, blocks: rule.restricts ? meant : [] };
    } else if (ofServer.length > 0) {
      // Any of the server's tools could be the one that was to be forbidden or limited.
      const blocksAll = known.isComplete && rule.restricts && !rule.isEntry && candidates.length === 0;
      const text = `${fault}. Correct it, or set may_be_absent for it in tools`;
      yield { text, blocks: blocksAll ? ofServer.filter((other) => !rule.mentions.includes(other)) : [] };
    }
  }
}

function* missingArguments(rule: NamingRule, known: KnownTools): Generator<ConfigWarning> {
  const covered = [...known.schemas].filter(([address]) => rule.tools.some((pattern) => fits(pattern, address)));
  // A rule for many tools may be about an argument of one that is not known here.
  const coversNoOther = rule.tools.every((address) => known.schemas.has(address));
  for (const path of rule.argumentPaths) {
    const lacking = covered.flatMap(([address, schema]) => {
      const missing = undeclaredKey(schema, path);
      if (!missing) return [];
      const similar = missing.declared.find(
        (name) => isMisspelling(missing.key, name) && !rule.alsoNames?.includes(name),
      );
      return [{ address, similar }];
    });
    const meant = lacking.filter(({ similar }) => coversNoOther || similar !== undefined);
    const [first] = meant;
    if (!first || lacking.length < covered.length) continue;
    const advice = first.similar ? `. Did you mean ${JSON.stringify(first.similar)}?` : "; correct or remove it";
    yield {
      text: `${rule.place} has no effect: ${first.address} has no argument ${JSON.stringify(path.join("."))}${advice}`,
      blocks: rule.restricts ? meant.map(({ address }) => address) : [],
    };
  }
}

function warningsAbout(config: Config, policies: readonly Policy[], known: KnownTools): ConfigWarning[] {
  const base = config.managed?.base;
  const isImposed = ({ place }: Policy): boolean =>
    base?.policies.some(({ name }) => place.startsWith(`${name}:`)) ?? false;
  // A user's config cannot excuse a misspelling in an administrator's rules.
  return (config.managed ? [config.managed.base, config.managed.own] : [config]).flatMap((written) => {
    const own = policies.filter((policy) => isImposed(policy) === (written === base));
    const rules = [...rulesOfConfig(written), ...own.map(ruleOfPolicy)];
    const mayBeAbsent = (address: string): boolean =>
      written.tools[address]?.may_be_absent === true || isReadMethod(partsOf(address)[1]);
    return rules
      .flatMap((rule) => [...missingTools(rule, known, mayBeAbsent), ...missingArguments(rule, known)])
      .map(({ text, blocks }) => ({ text: inert(text), blocks }));
  });
}

const allRules = (config: Config, policies: readonly Policy[]): NamingRule[] => [
  ...rulesOfConfig(config),
  ...policies.map(ruleOfPolicy),
];

export const serversNamed = (config: Config, policies: readonly Policy[]): Set<string> =>
  new Set(allRules(config, policies).flatMap(({ mentions }) => mentions.map((address) => partsOf(address)[0])));

/** The rules that would hold calls back, but name a server that is none of these. */
export function rulesForOtherServers(
  config: Config,
  policies: readonly Policy[],
  servers: readonly string[],
): string[] {
  const isOther = (address: string): boolean =>
    !config.tools[address]?.may_be_absent && !servers.some((server) => fits(partsOf(address)[0], server));
  return allRules(config, policies)
    .filter((rule) => rule.restricts && !rule.isEntry)
    .flatMap(({ place, mentions }) =>
      [...new Set(mentions.filter(isOther))].map((address) =>
        inert(`${place} names ${JSON.stringify(address)}, but no server here has that name`),
      ),
    );
}

const cache = new WeakMap<KnownTools, readonly ConfigWarning[]>();

/** The rules that name a tool or an argument which does not exist. `known` must be used with one config only. */
export function configWarnings(
  config: Config,
  policies: readonly Policy[],
  known: KnownTools,
): readonly ConfigWarning[] {
  const warnings = cache.get(known) ?? warningsAbout(config, policies, known);
  cache.set(known, warnings);
  return warnings;
}
