import { EFFECTS_OF_KIND, hostToolOperations, type ToolKind } from "../../effects/commands/host-tools.ts";
import type { ShellSetting } from "../../effects/commands/setting.ts";
import type { ToolSource } from "../../guard/tool.ts";
import type { Operation } from "../../kernel/operation.ts";
import { isArray, isObject, type Json, JsonNumber, type JsonObject, toJson } from "../../text/json.ts";
import type { HookCall } from "./event.ts";

const SHAPE_DEPTH = 4;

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

export function toolSourceOf(
  name: string,
  definition: JsonObject,
  kind: ToolKind | undefined,
  setting: () => ShellSetting,
): ToolSource {
  const derive = kind && {
    effects: EFFECTS_OF_KIND[kind],
    operations: (args: JsonObject): Operation[] => hostToolOperations(kind, args, setting()),
  };
  return { name, definition, open: true, derive, madeFromCall: !kind };
}
