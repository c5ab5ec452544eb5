import { canonical, isArray, isObject, type Json, JsonNumber } from "../../text/json.ts";
import type { Budget } from "../budget.ts";
import { canonicalDecimal, compare, type Decimal, decimal, isMultiple, isWhole } from "../decimal.ts";
import { fault, listed, wrongType } from "../fault.ts";
import type { Keywords } from "./keywords.ts";
import type { SchemaNode, Validation } from "./node.ts";

function canonicalText(value: Json): string {
  if (value instanceof JsonNumber) return canonicalDecimal(decimal(value.text));
  if (value === null || typeof value !== "object") return JSON.stringify(value);
  if (isArray(value)) return `[${value.map(canonicalText).join()}]`;
  const members = Array.from(value, ([key, item]) => `${JSON.stringify(key)}:${canonicalText(item)}`);
  return `{${members.sort().join()}}`;
}

/** The same text for values that JSON Schema calls equal, so that `enum` and `uniqueItems` are set look-ups. */
export function equalityKey(value: Json, budget?: Budget): string {
  const text = canonicalText(value);
  budget?.spend(1 + (text.length >> (typeof value === "string" ? 8 : 3)));
  return text;
}

function exactly({ text }: JsonNumber, run: Validation): Decimal {
  run.budget.spend(2 + (text.length >> 2));
  return decimal(text);
}

const TYPES = new Map<Json, (value: Json, run: Validation) => boolean>([
  ["null", (value): boolean => value === null],
  ["boolean", (value): boolean => typeof value === "boolean"],
  ["string", (value): boolean => typeof value === "string"],
  ["number", (value): boolean => value instanceof JsonNumber],
  [
    "integer",
    (value, run): boolean =>
      value instanceof JsonNumber && (/^-?\d{1,32}$/.test(value.text) || isWhole(exactly(value, run))),
  ],
  ["array", isArray],
  ["object", isObject],
]);

export function compileType(keywords: Keywords, node: SchemaNode): void {
  const type = keywords.get("type");
  if (type === undefined) return;
  const names = new Set(isArray(type) ? type : [type]);
  // OpenAPI's spelling, which tools generated from an API description keep.
  if (keywords.get("nullable") === true) names.add("null");
  const tests = Array.from(names, (name) => TYPES.get(name) ?? keywords.bad("type", "it must name JSON types"));
  const wrong = wrongType(Array.from(names, String));
  node.checks.push((value, run) => (tests.some((test) => test(value, run)) ? undefined : wrong));
}

export function compileChoices(keywords: Keywords, node: SchemaNode): void {
  const constant = keywords.source.get("const");
  for (const choices of [keywords.list("enum"), constant === undefined ? undefined : [constant]]) {
    if (!choices) continue;
    const allowed = new Set(choices.map((choice) => equalityKey(choice)));
    const words = choices.map((choice) => (typeof choice === "string" ? choice : canonical(choice)));
    const other = fault("ARG_NOT_ALLOWED", `send one of the values that the schema allows${listed(words)}`);
    node.checks.push((value, run) => (allowed.has(equalityKey(value, run.budget)) ? undefined : other));
  }
}

const BOUNDS = [
  { inclusive: "minimum", exclusive: "exclusiveMinimum", side: 1, words: ["at least", "more than"] },
  { inclusive: "maximum", exclusive: "exclusiveMaximum", side: -1, words: ["at most", "less than"] },
] as const;

export function compileNumber(keywords: Keywords, node: SchemaNode): void {
  const demand = (holds: (number: Decimal) => boolean, hint: string): void => {
    const outside = fault("ARG_OUT_OF_RANGE", hint);
    node.checks.push((value, run) =>
      value instanceof JsonNumber && !holds(exactly(value, run)) ? outside : undefined,
    );
  };
  for (const { inclusive, exclusive, side, words } of BOUNDS) {
    // Draft 4 and OpenAPI 3.0 write `exclusiveMinimum: true` beside `minimum`.
    const flag = keywords.get(exclusive);
    const closed = flag === true ? undefined : keywords.number(inclusive);
    const open = flag === false ? undefined : keywords.number(flag === true ? inclusive : exclusive);
    if (closed) demand((number) => compare(number, closed.exact) * side >= 0, `send ${words[0]} ${closed.text}`);
    if (open) demand((number) => compare(number, open.exact) * side > 0, `send ${words[1]} ${open.text}`);
  }
  const step = keywords.number("multipleOf");
  if (!step) return;
  if (step.exact.sign <= 0 || step.exact.digits.length > 64) {
    keywords.bad("multipleOf", "it must be above zero, with at most 64 digits");
  }
  demand((number) => isMultiple(number, step.exact), `send a multiple of ${step.text}`);
}

/** Compiles a pair such as `minItems` and `maxItems`. `measure` gives nothing for a value of another type. */
export function compileSize(
  keywords: Keywords,
  node: SchemaNode,
  [suffix, unit]: readonly [string, string],
  measure: (value: Json, run: Validation) => number | undefined,
): void {
  const least = keywords.count(`min${suffix}`) ?? 0;
  const most = keywords.count(`max${suffix}`) ?? Infinity;
  if (least === 0 && most === Infinity) return;
  node.checks.push((value, run) => {
    const size = measure(value, run);
    if (size === undefined || (size >= least && size <= most)) return undefined;
    return fault("ARG_WRONG_LENGTH", `send ${size < least ? `at least ${least}` : `at most ${most}`} ${unit}`);
  });
}

function codePoints(value: Json, run: Validation): number | undefined {
  if (typeof value !== "string") return undefined;
  run.budget.spend(value.length >> 8);
  return value.replace(/[\ud800-\udbff]/g, "").length;
}

export function compileString(keywords: Keywords, node: SchemaNode): void {
  compileSize(keywords, node, ["Length", "characters"], codePoints);
  const source = keywords.text("pattern");
  if (source === undefined) return;
  const matches = keywords.at("pattern", () => keywords.compiler.pattern(source));
  const mismatch = fault("ARG_PATTERN_MISMATCH", "send text that matches the schema's pattern");
  node.checks.push((value, run) => (typeof value === "string" && !matches(value, run.budget) ? mismatch : undefined));
}
