import { claudeCode } from "../../knowledge/hosts/claude-code.ts";
import type { BuiltInTools, ToolKind } from "../../knowledge/hosts/hook.ts";
import type { HookedHost } from "../../knowledge/hosts/host.ts";
import { HOOKED_HOSTS } from "../../knowledge/hosts/index.ts";
import type { JsonObject } from "../../text/json.ts";
import { matchesWildcard } from "../../text/search.ts";
import { setOf } from "../../text/words.ts";

const LONGEST_NAME = 512;

function kindIn({ kinds, kindByInput = {} }: BuiltInTools, tool: string, input: JsonObject): ToolKind | undefined {
  if (Object.hasOwn(kindByInput, tool)) return kindByInput[tool]?.(input);
  const isListed = (names: string): boolean => [...setOf(names)].some((name) => matchesWildcard(name.split("*"), tool));
  return Object.entries(kinds).find(([, names]) => isListed(names))?.[0] as ToolKind | undefined;
}

/** `undefined` for a tool that is not known here, whose effects are then inferred from its name and arguments. */
export function kindOfTool(
  host: HookedHost,
  tool: string,
  input: JsonObject,
  platform: NodeJS.Platform,
): ToolKind | undefined {
  // Other hosts send Claude Code's names to its hooks, and an event that no host recognises is taken for Claude Code's.
  for (const { hook } of host === claudeCode ? HOOKED_HOSTS : [host, claudeCode]) {
    const kind = kindIn(hook.tools, tool, input);
    if (kind) return kind === "bash" && platform === "win32" && !host.hook.tools.bashOnWindows ? "powershell" : kind;
  }
  return undefined;
}

export type McpName = { readonly server: string; readonly tool: string };

/** A name that says by its start that it is a server's tool. */
export function prefixedMcpName(name: string): McpName | undefined {
  const short = name.slice(0, LONGEST_NAME);
  const [, server, tool] = /^mcp__(.+?)__(.+)/.exec(short) ?? /^mcp_([^_]+)_(.+)/.exec(short) ?? [];
  return server && tool ? { server, tool } : undefined;
}

/** Splits `server-tool`, where both may hold the separator, by the servers that the host is known to have. */
export function splitMcpName(name: string, separator: string, servers: readonly string[]): McpName | undefined {
  const [known] = servers
    .map((server) => server.replace(/[^\w-]/g, "_"))
    .filter((server) => name.startsWith(server + separator))
    .sort((a, b) => b.length - a.length);
  // A tool's effects are inferred from its words, so in doubt it keeps all but the first. One in snake case has no dash.
  const isSnakeCase = separator === "-" && /-[^-]*_[^-]*$/.test(name) && !/_.*-/.test(name);
  const at = known?.length ?? (isSnakeCase ? name.lastIndexOf(separator) : name.indexOf(separator));
  return at > 0 ? { server: name.slice(0, at), tool: name.slice(at + separator.length) } : undefined;
}
