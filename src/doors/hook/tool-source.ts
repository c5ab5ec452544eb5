import fs from "node:fs";
import path from "node:path";
import { escapePath, globSync } from "tinyglobby";
import type { ShellContext } from "../../effects/commands/context.ts";
import { analyseHostTool, EFFECTS_OF_KIND } from "../../effects/commands/host-tools.ts";
import type { Project } from "../../guard/paths/project.ts";
import { type Analysis, combined } from "../../guard/tools/analysis.ts";
import type { ToolSource } from "../../guard/tools/tool.ts";
import type { ToolKind } from "../../knowledge/hosts/hook.ts";
import type { HookedHost } from "../../knowledge/hosts/host.ts";
import { isArray, isObject, type Json, JsonNumber, type JsonObject, toJson } from "../../text/json.ts";
import type { HookCall } from "./event.ts";

const SHAPE_DEPTH = 4;
/** Among the tools that only bring text in, those that get it from a search engine or a server. */
const ASKS_A_SERVICE = /web|codesearch|mcp/i;

/** A schema that says only what the value holds, and that the value fits. */
function shapeOf(values: readonly Json[], depth: number): Json {
  const items = values.flatMap((value) => (isArray(value) ? value : [value]));
  const members = new Map<string, Json[]>();
  for (const [key, value] of depth < SHAPE_DEPTH ? items.filter(isObject).flatMap((item) => [...item]) : []) {
    const known = members.get(key) ?? [];
    known.push(value);
    members.set(key, known);
  }
  const all = (test: (value: Json) => boolean): boolean => values.every(test);
  if (all((value) => typeof value === "boolean")) return toJson({ type: "boolean" });
  if (all((value) => value instanceof JsonNumber)) return toJson({ type: "number" });
  if (members.size === 0) return toJson(depth === 0 ? { type: "object" } : {});
  const properties = new Map(Array.from(members, ([key, inner]) => [key, shapeOf(inner, depth + 1)]));
  return toJson(depth === 0 ? { type: "object", properties } : { properties });
}

/** A hook never sees a tool's definition, so one is made from the call. */
export function definitionOf({ tool, input }: HookCall, kind: ToolKind | undefined): JsonObject {
  return toJson({ name: tool, inputSchema: kind ? { type: "object" } : shapeOf([input], 0) }) as JsonObject;
}

/** The files in the workspace that a relative path may stand for, if there is none at that path itself. */
function filesEndingIn(suffix: string, folder: string, folders: readonly string[]): string[] {
  if (path.isAbsolute(suffix) || fs.existsSync(path.join(folder, suffix))) return [];
  const ending = suffix.replaceAll("\\", "/");
  const options = {
    absolute: true,
    dot: true,
    followSymbolicLinks: false,
    onlyFiles: false,
    expandDirectories: false,
    ignore: ["**/node_modules/**"],
  };
  return folders
    .flatMap((cwd) => globSync(`**/${escapePath(path.posix.basename(ending))}`, { cwd, ...options }))
    .filter((file) => file.endsWith(ending));
}

export function toolSourceOf(
  { tool, kind }: HookCall,
  definition: JsonObject,
  { hook }: HookedHost,
  project: Project,
  context: () => ShellContext,
): ToolSource {
  const find = (suffix: string): string[] => filesEndingIn(suffix, project.start, [project.start, ...project.added]);
  const derive = kind && {
    effects: EFFECTS_OF_KIND[kind],
    analyse: (args: JsonObject): Analysis =>
      combined(
        (hook.tools.readings?.(tool, args, find) ?? [args]).map((input) => analyseHostTool(kind, input, context())),
      ),
    runsCommands: kind === "bash" || kind === "powershell",
    sandboxed: context().sandboxed,
    sendsArguments: kind === "quiet" && ASKS_A_SERVICE.test(tool),
  };
  return { name: tool, definition, open: true, derive, madeFromCall: !kind };
}
