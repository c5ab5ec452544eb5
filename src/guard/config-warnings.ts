import type { Config } from "../config/config.ts";
import type { Policy } from "../policy/parse.ts";
import { canonical, isObject, type JsonObject, member } from "../text/json.ts";
import { inert } from "../text/terminal.ts";
import type { Toolset } from "./toolset.ts";

/** To avoid false alarms, a name counts as declared if it is a key anywhere in the schema. */
function lacksArgument(definition: JsonObject, name: string): boolean {
  const properties = member(definition, "inputSchema", "properties");
  if (!isObject(properties)) return false;
  const schema = canonical(definition.get("inputSchema") ?? null);
  return ![name, name.split(".")[0]].some((key) => schema.includes(`${JSON.stringify(key)}:`));
}

/** Settings and policies for this server that name a tool or an argument which it lacks, and so guard nothing. */
export function configWarnings(
  config: Config,
  policies: readonly Policy[],
  { server, tools, withheld }: Toolset,
): string[] {
  if (tools.size === 0) return [];
  const toolIn = (address: string): string | undefined =>
    address.startsWith(`${server}/`) && !address.includes("*") ? address.slice(server.length + 1) : undefined;
  const lacksTool = (name: string | undefined): boolean =>
    name !== undefined && !tools.has(name) && !withheld.has(name);
  const lines: string[] = [];
  for (const { file = "the config", tools: table } of config.managed ? Object.values(config.managed) : [config]) {
    for (const [address, { args = {} }] of Object.entries(table)) {
      const [name, place] = [toolIn(address), `${file}: tools.${JSON.stringify(address)}`];
      if (lacksTool(name)) lines.push(`${place} has no effect: ${server} lists no such tool`);
      const definition = name === undefined ? undefined : tools.get(name)?.source.definition;
      for (const argument of Object.keys(args))
        if (definition && lacksArgument(definition, argument))
          lines.push(`${place}.args.${argument} has no effect: the tool declares no such argument`);
    }
  }
  for (const { place, actions = [] } of policies)
    for (const action of actions.filter((address) => lacksTool(toolIn(address))))
      lines.push(`${place}: ${JSON.stringify(action)} never applies: ${server} lists no such tool`);
  return lines.map((line) => inert(line));
}
