// The settings in force for one tool.

import { matchesWildcard } from "../text/search.ts";
import type { Config, ToolConfig } from "./schema.ts";

type Argument = NonNullable<ToolConfig["args"]>[string];

const SWITCHES = ["ask", "catalogue", "strip_html_comments", "strip_code_fences", "redact_secrets"] as const;
const CONSTRAINTS = ["type", "allowed", "pattern", "min", "max", "schemes"] as const;

const least = (a: number | undefined, b: number | undefined): number | undefined =>
  a === undefined || b === undefined ? (a ?? b) : Math.min(a, b);

function tighterArgument(base: Argument = {}, { max_total, audit, ...own }: Argument, mayType: boolean): Argument {
  // A type on top of another would replace it, and `shell` and `path` change what the call is taken to do.
  const free =
    mayType &&
    own.type !== "shell" &&
    own.type !== "path" &&
    CONSTRAINTS.every((key) => base[key] === undefined) &&
    !base.destination;
  const constraints = free
    ? Object.fromEntries(CONSTRAINTS.flatMap((key) => (own[key] === undefined ? [] : [[key, own[key]]])))
    : {};

  return { ...base, ...constraints, max_total: least(base.max_total, max_total), audit: base.audit || audit };
}

/** An administrator's settings for one tool, with only those of a user's that cannot let more through. */
function tighterTool(base: ToolConfig, own: ToolConfig, { contracts }: Pick<Config, "contracts">): ToolConfig {
  const args = Object.entries(own.args ?? {}).map(([name, argument]) => [
    name,
    tighterArgument(base.args?.[name], argument, contracts !== "only"),
  ]);
  return {
    ...base,
    ...Object.fromEntries(SWITCHES.filter((key) => own[key]).map((key) => [key, true])),
    ...(own.trusted_output === false && { trusted_output: false }),
    max_calls: least(base.max_calls, own.max_calls),
    args: { ...base.args, ...Object.fromEntries(args) },
  };
}

/** One entry over another, key by key, so that setting one argument keeps the limits on the others. */
export function overlaid(base: ToolConfig | undefined, entry: ToolConfig): ToolConfig {
  const args = Object.entries(entry.args ?? {}).map(([name, argument]) => [
    name,
    { ...base?.args?.[name], ...argument },
  ]);
  return { ...base, ...entry, ...(entry.args && { args: { ...base?.args, ...Object.fromEntries(args) } }) };
}

const specificity = (pattern: string): number =>
  pattern.includes("*") ? pattern.replaceAll("*", "").length : Number.MAX_SAFE_INTEGER;

/** The settings of every entry that fits a tool. Key by key, an exact name wins over a pattern, and a longer pattern over a shorter. */
export function settingsFor(
  table: Readonly<Record<string, ToolConfig>>,
  server: string,
  tool: string,
  beneath: ToolConfig = {},
): ToolConfig {
  const fitting = Object.entries(table).filter(([pattern]) => matchesWildcard(pattern.split("*"), `${server}/${tool}`));
  return fitting
    .sort(([a], [b]) => specificity(a) - specificity(b))
    .reduce((merged, [, entry]) => overlaid(merged, entry), beneath);
}

/** What is in force for a tool. `beneath` holds the defaults that the config overrides. */
export function toolSettings(config: Config, server: string, tool: string, beneath?: ToolConfig): ToolConfig {
  const settings = settingsFor(config.tools, server, tool, beneath);
  return config.managed ? tighterTool(settings, settingsFor(config.managed.own.tools, server, tool), config) : settings;
}
