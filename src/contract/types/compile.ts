import { isArray, isObject, type Json, JsonNumber } from "../../text/json.ts";
import type { ArgumentType, TypeName } from "../argument-type.ts";
import type { Budget } from "../budget.ts";
import { compare, decimal, isWhole } from "../decimal.ts";
import { type ArgumentFault, BadContract, fault, listed } from "../fault.ts";
import { compilePattern } from "../pattern.ts";
import { cidr, email, hostname, ipAddress, scopeTarget, url } from "./network.ts";
import { duration, inTurn, msfOptions, noShell, path, relativePath, string, type Validator } from "./text.ts";

export type TypeCheck = (value: Json, budget: Budget) => ArgumentFault | undefined;

const NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/;
const INTEGER = /^-?(?:0|[1-9]\d*)$/;
const NOT_A_NUMBER = fault("ARG_WRONG_TYPE", "send a finite decimal number");
const NOT_AN_INTEGER = fault("ARG_WRONG_TYPE", "send a whole number, in decimal digits with no leading zero");
const NOT_A_BOOLEAN = fault("ARG_WRONG_TYPE", "send true or false");
const NOT_A_STRING = fault("ARG_WRONG_TYPE", "send a string");
const NOT_SINGLE = fault("ARG_WRONG_TYPE", "send a single value, not an object");

function between(min: number | bigint | undefined, max: number | bigint | undefined): Validator {
  const [least, most] = [min, max].map((bound) => (bound === undefined ? undefined : decimal(String(bound))));
  return (text) => {
    if (!NUMBER.test(text)) return NOT_A_NUMBER;
    const exact = decimal(text);
    if (least && compare(exact, least) < 0) return fault("ARG_OUT_OF_RANGE", `send at least ${min}`);
    return most && compare(exact, most) > 0 ? fault("ARG_OUT_OF_RANGE", `send at most ${max}`) : undefined;
  };
}

const whole: Validator = (text) => (INTEGER.test(text) ? undefined : NOT_AN_INTEGER);

/** These take a value's text, so they serve a tool that spells its port as a string. The schema judges the JSON type. */
const OF_ANY_SCALAR: Partial<Record<TypeName, Validator>> = {
  integer: inTurn(whole, between(-(2n ** 63n), 2n ** 63n - 1n)),
  number: (text) => (NUMBER.test(text) && Number.isFinite(Number(text)) ? undefined : NOT_A_NUMBER),
  port: inTurn(whole, between(1, 65535)),
  boolean: (text) => (text === "true" || text === "false" ? undefined : NOT_A_BOOLEAN),
  enum: () => undefined,
  duration,
};

function ofStrings({ type, schemes }: ArgumentType, relativePaths: boolean): Validator | undefined {
  const file = relativePaths ? relativePath : path;
  const validators: Partial<Record<TypeName, Validator>> = {
    string,
    regex_match: noShell,
    scope_target: scopeTarget,
    hostname,
    ip_address: ipAddress,
    cidr,
    email,
    url: url(schemes ?? ["http", "https"]),
    path: file,
    credential_file: file,
    msf_options: msfOptions,
  };
  return type && validators[type];
}

function refuseContradictions({ type, allowed, pattern, min, max, schemes }: ArgumentType): void {
  if (type === "enum" && !allowed?.length) throw new BadContract("an enum needs a list of allowed values");
  if (type === "regex_match" && pattern === undefined) throw new BadContract("regex_match needs a pattern");
  if (schemes?.length === 0) throw new BadContract("schemes is empty, so no URL could pass");
  if ([min, max].some((bound) => typeof bound === "number" && !Number.isFinite(bound))) {
    throw new BadContract("min and max must be finite");
  }
  if (min !== undefined && max !== undefined && min > max) throw new BadContract("min is above max");
}

/** JSON has many spellings of a whole number, such as `443.0`. */
function textOf(value: string | boolean | JsonNumber): string {
  if (!(value instanceof JsonNumber)) return String(value);
  return Number.isSafeInteger(value.value) && isWhole(decimal(value.text)) ? String(value.value) : value.text;
}

/** The check for one value that is not an array. Throws `BadContract` for a type that contradicts itself. */
export function compileType(declared: ArgumentType, relativePaths: boolean): TypeCheck {
  refuseContradictions(declared);
  const { type, allowed, pattern, min, max } = declared;
  const stringValidator = ofStrings(declared, relativePaths);
  const validators = [stringValidator ?? (type && OF_ANY_SCALAR[type])];
  if (min !== undefined || max !== undefined) validators.push(between(min, max));
  if (allowed) {
    const choices = new Set(allowed.map(String));
    const other = fault("ARG_NOT_ALLOWED", `send one of the allowed values${listed([...choices])}`);
    validators.push((text) => (choices.has(text) ? undefined : other));
  }
  const active = validators.filter((validator) => validator !== undefined);
  const matches = pattern === undefined ? undefined : compilePattern(pattern);
  if (active.length === 0 && !matches) return () => undefined;
  const validate = inTurn(...active);
  const mismatch = fault("ARG_PATTERN_MISMATCH", `send text that matches ${pattern}`);

  return (value, budget) => {
    // Null is how many tools spell "not given". Whether it may stand here is the schema's decision.
    if (value === null) return undefined;
    if (isObject(value) || isArray(value)) return NOT_SINGLE;
    if (stringValidator && typeof value !== "string") return NOT_A_STRING;
    const text = textOf(value);
    return validate(text) ?? (matches && !matches(text, budget) ? mismatch : undefined);
  };
}
