import fs from "node:fs";
import { compileContract } from "../contract/contract.ts";
import { scopeTarget } from "../contract/types/network.ts";
import { accept, type Result, refuse } from "../kernel/refusal.ts";
import { canonical, type Json, JsonNumber, type JsonObject, pointerTo } from "../text/json.ts";
import type { Manifest } from "./load.ts";
import { isNumeric, namesTarget, type Parameter } from "./parameters.ts";

/** Reads a value from a command line. Text that is not of the type stays text, and is refused as such. */
export function fromText(parameter: Parameter | undefined, text: string): Json {
  const bare = text.trim();
  if (parameter?.type === "boolean" && /^(?:true|false)$/.test(bare)) return bare === "true";
  if (!parameter || !isNumeric(parameter)) return text;
  if (/^[+-]?\d{1,100}$/.test(bare)) return new JsonNumber(BigInt(bare).toString());
  return parameter.type === "number" && /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/.test(bare)
    ? new JsonNumber(bare)
    : text;
}

function normalValue(parameter: Parameter | undefined, value: Json): Json {
  if (!parameter) return value;
  // A line break at either end is left for the type to refuse.
  if (typeof value === "string") return namesTarget(parameter) || /[\n\r]/.test(value) ? value : value.trim();
  if (!(value instanceof JsonNumber)) return value;
  const { clamp, min = -Infinity, max = Infinity, type } = parameter;
  const fitsType = type === "number" ? Number.isFinite(value.value) : Number.isInteger(value.value);
  if (clamp && fitsType && (value.value < min || value.value > max))
    return new JsonNumber(String(value.value < min ? min : max));
  const whole = type === "number" ? undefined : /^(-?\d+)\.0+$/.exec(value.text)?.[1];
  return whole === undefined ? value : new JsonNumber(whole);
}

/** Trims and clamps. This comes before the guard, so that what is judged and recorded is what runs. */
export function normalise({ parameters }: Manifest, args: JsonObject): JsonObject {
  return new Map(Array.from(args, ([name, value]) => [name, normalValue(parameters.get(name), value)]));
}

/** For a callback or a server, which gets values rather than a filled template. */
export function withDefaults({ parameters }: Pick<Manifest, "parameters">, args: JsonObject): JsonObject {
  const all = new Map(args);
  for (const [name, parameter] of parameters) {
    if (!all.has(name) && parameter.default !== undefined) all.set(name, fromText(parameter, parameter.default));
  }
  return all;
}

export const textOf = (value: Json): string => (typeof value === "string" ? value : canonical(value));

function targetOf({ type }: Parameter, text: string): string | undefined {
  if (type === "url") return new URL(text).hostname;
  if (type === "email") return text.slice(text.indexOf("@") + 1);
  return type === "hostname" || !scopeTarget(text) ? text : undefined;
}

function checkValue({ scope }: Manifest, parameter: Parameter, text: string): Result<void> {
  const field = pointerTo("", parameter.name);
  if (parameter.required && text === "")
    return refuse("argument", "ARG_MISSING", "send a value that is not empty", field);
  if (parameter.type === "credential_file" && !(fs.existsSync(text) && fs.statSync(text).isFile())) {
    return refuse("argument", "ARG_NO_SUCH_FILE", "name a regular file that exists", field);
  }
  if (scope && parameter.scoped && !scope.allows(targetOf(parameter, text) ?? "")) {
    return refuse(
      "argument",
      "ARG_OUT_OF_SCOPE",
      "send a target that the scope file includes and does not exclude",
      field,
    );
  }
  return accept(undefined);
}

/** The schema, the types and the scope file, for arguments that `normalise` has seen. */
export function argumentCheck(manifest: Manifest): (args: JsonObject) => Result<void> {
  const contract = compileContract(manifest.inputSchema, Object.fromEntries(manifest.parameters), {
    relativePaths: true,
  });
  return (args) => {
    let result: Result<void> = contract.ok ? contract.value.check(args) : contract;
    for (const [name, value] of args) {
      const parameter = manifest.parameters.get(name);
      if (result.ok && parameter) result = checkValue(manifest, parameter, textOf(value));
    }
    return result;
  };
}
