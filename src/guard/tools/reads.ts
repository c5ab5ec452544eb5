// Reading an MCP resource or prompt is judged and recorded like a call of a tool that only reads. Policies, limits and
// the log know the two as `<server>/resources/read` and `<server>/prompts/get`.

import fs from "node:fs";
import { fileURLToPath } from "node:url";
import type { Host } from "../../kernel/boundary.ts";
import type { Destination, Operation } from "../../kernel/operation.ts";
import { serverIdentity } from "../../kernel/registry.ts";
import type { ReadMethod } from "../../policy/facts.ts";
import { type Json, type JsonObject, member, toJson } from "../../text/json.ts";
import { Workspace } from "../paths/workspace.ts";
import type { Services } from "../services.ts";
import type { ToolContext, ToolSource } from "./tool.ts";
import { Toolset } from "./toolset.ts";

const TEXT = { type: "string" };

/** The parameters that say what is read. The first one names it. */
const PARAMETERS = {
  "resources/read": { uri: TEXT },
  "prompts/get": { name: TEXT, arguments: { type: "object" } },
} as const;

/** A `file:` URI may be a remote server's own name for something, unless this machine has that file. */
function localFile(uri: string): string | undefined {
  try {
    const file = fileURLToPath(uri);
    return fs.existsSync(file) ? file : undefined;
  } catch {
    return undefined;
  }
}

function sourceOf(method: ReadMethod): ToolSource {
  const properties = PARAMETERS[method];
  const [key = ""] = Object.keys(properties);
  const operations = (args: JsonObject): Operation[] => {
    const [named, field] = [String(args.get(key)), `/${key}`];
    const file = localFile(named);
    const destination: Destination = file
      ? { kind: "path", value: file, field }
      : { kind: "name", value: named, field };
    return [{ effects: ["read"], destinations: [destination] }];
  };
  return {
    name: method,
    definition: toJson({ name: method, inputSchema: { type: "object", properties, required: [key] } }) as JsonObject,
    settings: { effects: ["read"] },
    open: true,
    derive: {
      effects: ["read"],
      runsCommands: false,
      analyse: (args) => ({ facts: [], operations: operations(args) }),
    },
  };
}

const READ_TOOLS: readonly ToolSource[] = [sourceOf("resources/read"), sourceOf("prompts/get")];

/** The call to propose for a request. `_meta` and the like are left out, so that a retry is the identical call. */
export function readCall(method: ReadMethod, params: Json | undefined): { tool: string; arguments: JsonObject } {
  const given = Object.keys(PARAMETERS[method]).flatMap((key) => {
    const value = member(params, key);
    return value === undefined ? [] : [[key, value] as const];
  });
  return { tool: method, arguments: new Map(given) };
}

const toolsets = new WeakMap<Host, Map<string, Toolset>>();

/** One for each server and guard. It is apart from the server's own tools, so `tools/call` cannot reach it. */
export function readToolset(
  { config, authority: { host } }: Services,
  { name, folder }: { readonly name: string; readonly folder: string },
): Toolset {
  const known = toolsets.get(host) ?? new Map<string, Toolset>();
  const key = JSON.stringify([name, folder]);
  const context = (): ToolContext => ({
    // No manifest types a resource, and that must not refuse them all.
    config: config.contracts === "only" ? { ...config, contracts: "on" } : config,
    server: name,
    identity: serverIdentity([name]),
    workspace: new Workspace(config, { folder }),
  });
  const toolset = known.get(key) ?? new Toolset(host.roles.registry, context(), READ_TOOLS);
  toolsets.set(host, known.set(key, toolset));
  return toolset;
}
