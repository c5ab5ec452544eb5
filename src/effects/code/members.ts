import { isEnvFile } from "../../knowledge/credentials.ts";
import type { Fact } from "../facts.ts";
import { UNKNOWN } from "../shell/command.ts";
import { libraryValue, variableValue } from "./library/environment.ts";
import { asPath, parentOf } from "./library/files.ts";
import type { Trace } from "./trace.ts";
import {
  constantOf,
  derivedFrom,
  isKnownText,
  isMark,
  partsOf,
  sourcesOf,
  unionOf,
  unknown,
  type Value,
} from "./value.ts";

/** Ways to spell a global or a module that add nothing to its name. */
const TRANSPARENT =
  /^(?:globalThis|global|window|builtins|__builtins__|(?:globals|vars)\(\)|sys\.modules|process\.mainModule|module(?=\.require))\.|\.(?:default|promises|__dict__)$/;
/** These tell of a value without holding it. */
const ABOUT_A_VALUE = /^(?:length|size|status|status_code|statusCode|ok|returncode)$/;

export const memberName = ({ name = "" }: Value, key: string): string => `${name}.${key}`.replace(TRANSPARENT, "");

function oneMember(object: Value, key: string, trace: Trace): Value {
  const { fields, items, name } = object;
  const own = fields?.get(key) ?? (/^-?\d+$/.test(key) ? items?.at(Number(key)) : undefined);
  // A value that was stored under an unknown key may be under this one.
  const loose = fields?.get(UNKNOWN);
  if (own?.isGetter && own.invoke) return own.invoke({ args: [], named: new Map() });
  if (own) return loose ? unionOf([own, loose]) : own;
  if (ABOUT_A_VALUE.test(key)) return unknown();
  trace.lookInto(object);
  if (name === "Path()" && key === "parent") return asPath(parentOf(object));
  if (key === "href") return object;
  const sources = sourcesOf({ ...unknown(object.sources) }, loose);
  if (name === undefined) return unknown(sources);
  const value = libraryValue(memberName(object, key), trace);
  return { ...value, sources: [...value.sources, ...sources], sink: object.sink };
}

const readsEnvFile = (source: Fact): boolean => source.kind === "file" && isEnvFile(source.path);

/** Whether the key picks one variable out of what the code has parsed from an env file. */
export const picksVariable = (object: Value, key: Value): boolean =>
  /^[A-Z\d]+_[A-Z\d_]+$/.test(constantOf(key) ?? "") &&
  !object.fields?.has(key.texts[0] ?? "") &&
  sourcesOf(object).some(readsEnvFile);

/** `object[key]`. */
export function memberOf(object: Value, key: Value, trace: Trace): Value {
  const known = constantOf(key);
  if (object.name === "environ" && !object.fields?.has(known ?? UNKNOWN)) return variableValue(key, trace);
  if (picksVariable(object, key)) {
    const picked = sourcesOf(object).map((source) =>
      source.kind === "file" && readsEnvFile(source) ? trace.fact({ ...source, how: "select" }) : source,
    );
    return unknown([...picked, ...variableValue(key, trace).sources]);
  }
  if (key.texts.every(isKnownText)) return unionOf(key.texts.map((text) => oneMember(object, text, trace)));
  const parts = partsOf(object);
  return parts.length > 0 && object.sources.every(isMark) ? unionOf(parts) : derivedFrom(object);
}

/** `object[key] = value`. */
export function setMember(object: Value, key: Value, value: Value): void {
  const known = constantOf(key) ?? UNKNOWN;
  object.fields ??= new Map();
  const earlier = object.fields.get(known);
  // All instances of a class share one value, so an earlier field may still hold.
  object.fields.set(known, earlier ? unionOf([value, earlier]) : value);
}
