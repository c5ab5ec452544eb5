import { matchesWildcard } from "../text/search.ts";
import type { Config } from "./config.ts";
import type { ToolConfig } from "./schema.ts";
import { tighterTool } from "./tighter-tool.ts";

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
  let merged = beneath;
  for (const [, entry] of fitting.sort(([a], [b]) => specificity(a) - specificity(b))) {
    const args = Object.entries(entry.args ?? {}).map(([name, argument]) => [
      name,
      { ...merged.args?.[name], ...argument },
    ]);
    merged = { ...merged, ...entry, args: { ...merged.args, ...Object.fromEntries(args) } };
  }
  return merged;
}

/** What is in force for a tool. `beneath` holds the defaults that the config overrides. */
export function toolSettings(config: Config, server: string, tool: string, beneath?: ToolConfig): ToolConfig {
  const settings = settingsFor(config.tools, server, tool, beneath);
  return config.managed ? tighterTool(settings, settingsFor(config.managed.own.tools, server, tool), config) : settings;
}
