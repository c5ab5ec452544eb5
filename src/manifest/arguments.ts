import fs from "node:fs";
import { compileContract } from "../contract/contract.ts";
import { scopeTarget } from "../contract/types/network.ts";
import { accept, type Result, refuse } from "../kernel/refusal.ts";
import { canonical, type Json, JsonNumber, type JsonObject, pointerTo } from "../text/json.ts";
import { isNumeric, isScopeChecked, type ManifestParameter, namesTarget } from "./parameters.ts";
import { OUT_OF_SCOPE, type TargetScope } from "./scope.ts";

/** The part of a manifest that says what its arguments may be. */
export interface ManifestArguments {
  readonly parameters: ReadonlyMap<string, ManifestParameter>;
  readonly inputSchema: JsonObject;
  readonly scope: TargetScope | undefined;
}

const DECIMAL = /^(?:\+|(-))?(?=\.?\d)(\d{0,400})(?:\.(\d*))?([eE][+-]?\d+)?$/;

/** Reads a value from a command line. Text that is not of the type stays text, and is refused as such. */
export function fromText(parameter: ManifestParameter | undefined, text: string): Json {
  const bare = text.trim();
  if (parameter?.type === "boolean" && /^(?:true|false)$/.test(bare)) return bare === "true";
  if (!parameter || !isNumeric(parameter)) return text;
  if (/^[+-]?\d{1,100}$/.test(bare)) return new JsonNumber(BigInt(bare).toString());
  const parts = parameter.type === "number" ? DECIMAL.exec(bare) : null;
  if (!parts) return text;
  // JSON has no `+1`, `01`, `.5` or `5.`.
  const [, minus = "", whole = "", fraction, exponent = ""] = parts;
  return new JsonNumber(`${minus}${BigInt(whole)}${fraction ? `.${fraction}` : ""}${exponent}`);
}

function normalValue(parameter: ManifestParameter | undefined, value: Json): Json {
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

/** Trims, clamps and fills in default targets. It comes before the guard, so that what is judged is what runs. */
export function normalise({ parameters }: ManifestArguments, args: JsonObject): JsonObject {
  const normal = new Map(Array.from(args, ([name, value]) => [name, normalValue(parameters.get(name), value)]));
  const targets = [...parameters].filter(([, parameter]) => parameter.default && isScopeChecked(parameter));
  return withDefaults({ parameters: new Map(targets) }, normal);
}

/** For a callback or a server, which gets values rather than a filled template. */
export function withDefaults({ parameters }: Pick<ManifestArguments, "parameters">, args: JsonObject): JsonObject {
  const all = new Map(args);
  for (const [name, parameter] of parameters) {
    if (!all.has(name) && parameter.default !== undefined) all.set(name, fromText(parameter, parameter.default));
  }
  return all;
}

export const textOf = (value: Json): string => (typeof value === "string" ? value : canonical(value));

/** A default is trusted as the manifest author's, even when a caller repeats it from the schema, and need not fit its type. */
export const isDefault = (parameter: ManifestParameter | undefined, value: Json): boolean =>
  parameter?.default === textOf(value);

function targetOf({ type }: ManifestParameter, text: string): string {
  if (type === "url") return URL.canParse(text) ? new URL(text).hostname : "";
  if (type === "email") return text.slice(text.indexOf("@") + 1);
  return type === "hostname" || !scopeTarget(text) ? text : "";
}

function isOutOfScope({ scope }: ManifestArguments, parameter: ManifestParameter, text: string): boolean {
  if (!scope || !isScopeChecked(parameter) || (text === "" && parameter.default === "")) return false;
  // The scope file vouches for all that it includes, so its exclusions hold even without `scope_check`.
  const target = targetOf(parameter, text);
  return parameter.scoped ? !scope.allows(target) : scope.excludes(target);
}

function checkValue(manifest: ManifestArguments, parameter: ManifestParameter, text: string): Result<void> {
  const field = pointerTo("", parameter.name);
  if (parameter.required && text === "")
    return refuse("argument", "ARG_MISSING", "send a value that is not empty", field);
  const namesFile = parameter.type === "credential_file" && text !== parameter.default;
  if (namesFile && !(fs.existsSync(text) && fs.statSync(text).isFile()))
    return refuse("argument", "ARG_NO_SUCH_FILE", "name a regular file that exists", field);
  if (isOutOfScope(manifest, parameter, text)) return refuse("argument", "ARG_OUT_OF_SCOPE", OUT_OF_SCOPE, field);
  return accept(undefined);
}

/** The schema, the types and the scope file, for arguments that `normalise` has seen. */
export function argumentCheck(manifest: ManifestArguments): (args: JsonObject) => Result<void> {
  const { inputSchema, parameters } = manifest;
  const contract = compileContract(inputSchema, Object.fromEntries(parameters), { relativePaths: true });
  return (args) => {
    const chosen = new Map([...args].filter(([name, value]) => !isDefault(parameters.get(name), value)));
    let result: Result<void> = contract.ok ? contract.value.check(chosen) : contract;
    for (const [name, value] of args) {
      const parameter = parameters.get(name);
      if (result.ok && parameter) result = checkValue(manifest, parameter, textOf(value));
    }
    return result;
  };
}
