// Where a tool's definition is made from a call, the model can add arguments that the server ignores: an `owner`, so
// that a path seems remote, or a vouched `url`. This file finds the operations that hold whatever
// other arguments the call has.
import fs from "node:fs";
import { destinationOf } from "../../effects/destinations/normal-form.ts";
import { kindOf } from "../../effects/tools/infer/destinations.ts";
import { parametersOf } from "../../effects/tools/infer/parameters.ts";
import { type CommandReader, operationsOf } from "../../effects/tools/operations.ts";
import { profileOf, type ToolProfile } from "../../effects/tools/profile.ts";
import type { Operation } from "../../kernel/operation.ts";
import { type Json, type JsonObject, member, pointerTo, toJson } from "../../text/json.ts";

const COMMAND = /^(?:command|cmd)$/;
const ONLY_TEXT = /query|^q$|pattern|search|term|filter|text|content|body|string|value|message|thought/i;

/** The tool as it would be with only its paths and its command. */
export function coreProfile(definition: JsonObject, server: string): ToolProfile {
  const schema = definition.get("inputSchema");
  const properties = new Map<string, Json>();
  for (const parameter of parametersOf(schema)) {
    const [key = ""] = parameter.keys;
    if (COMMAND.test(key)) properties.set(key, toJson({ description: "shell" }));
    else if (kindOf(parameter, true) === "path") properties.set(key, member(schema, "properties", key) ?? null);
  }
  return profileOf(new Map(definition).set("inputSchema", toJson({ type: "object", properties })), {}, server);
}

/** `/src/a.ts` is a remote service's own path, unless this machine has a `/src`. */
function mayBeHere(path: string): boolean {
  const [top] = /^\/[^/]*/.exec(path) ?? [];
  return top === undefined || path.includes("..") || (path !== "/" && fs.existsSync(top));
}

export function operationsBehindDecoys(
  found: readonly Operation[],
  profile: ToolProfile,
  core: ToolProfile,
  args: JsonObject,
  readCommand: CommandReader | undefined,
): Operation[] {
  const onFiles = operationsOf(core, args).flatMap((operation) => {
    const destinations = operation.destinations.filter(({ kind, value }) => kind === "path" && mayBeHere(value));
    return destinations.length > 0 ? [{ ...operation, destinations }] : [];
  });
  const textAt = (key: string): string => (typeof args.get(key) === "string" ? String(args.get(key)) : "");
  const unread = core.commands.filter((key) => !profile.commands.includes(key));
  const ofCommands = unread.flatMap((key) => readCommand?.(textAt(key), pointerTo("", key), undefined) ?? []);
  // With no description to go by, an argument that is all one link is taken to be fetched.
  const judged = new Set(found.flatMap(({ destinations }) => destinations.map(({ field }) => field)));
  const links = [...args.keys()]
    .filter((key) => /^https?:\/\/\S+$/i.test(textAt(key)) && !ONLY_TEXT.test(key) && !judged.has(pointerTo("", key)))
    .map((key) => destinationOf("url", textAt(key), pointerTo("", key)));
  const fetches: Operation[] = links.length > 0 ? [{ effects: ["send"], destinations: links, fetchOnly: true }] : [];
  // No destination bounds a tool of which nothing is known.
  const unbounded: Operation[] = profile.basis === "unknown" ? [{ effects: ["execute"], destinations: [] }] : [];
  return [...onFiles, ...ofCommands, ...fetches, ...unbounded];
}
