import { canonicalDecimal, decimal, LONGEST_NUMBER } from "../../contract/decimal.ts";
import { accept, type Refused, type Result, refuse } from "../../kernel/refusal.ts";
import { parseArguments } from "../../kernel/request.ts";
import { forEachLeaf, JsonNumber, pointerTo } from "../../text/json.ts";
import { declaredKeys, type InputSchema, isStandard, type SchemaIssue } from "./schema.ts";

/** A long run of digits, or an exponent. */
const MAY_ROUND = /[\d.]{16}|\de/i;
const TOO_MANY_DIGITS = "this number has too many digits for the tool to read exactly; send fewer digits";

/** A replacer for `JSON.stringify`. It looks at the member itself, since `value` has been through `toJSON`. */
function onlyJson(this: Readonly<Record<string, unknown>>, key: string, value: unknown): unknown {
  const original = this[key];
  const isRecord = typeof original === "object" && original !== null && !Array.isArray(original);
  const isInstance = isRecord && Object.getPrototypeOf(Object.getPrototypeOf(original) ?? Object.prototype) !== null;
  if (isInstance || (typeof value === "number" && !Number.isFinite(value))) throw new TypeError();
  return value;
}

/** A value that JSON would quietly turn into another, such as a date or NaN, is refused. */
function stringified(args: unknown): Result<string> {
  try {
    return accept(JSON.stringify(args, onlyJson));
  } catch {
    return refuse("wire", "ARGUMENTS_UNREADABLE", "the arguments hold a value that JSON cannot");
  }
}

/** Arguments as text. Some models write nothing for a tool that takes none. */
export function textOf(given: unknown): Result<string> {
  if (typeof given === "string") return accept(given || "{}");
  const text = stringified(given ?? {});
  return (text.ok && roundedNumber(text.value, mayBeRounded)) || text;
}

/** Once a framework has parsed a long id, nothing says what its last digits were. A round figure is no id. */
const mayBeRounded = ({ value }: JsonNumber): boolean =>
  Math.abs(value) > Number.MAX_SAFE_INTEGER && Number(value.toPrecision(15)) !== value;

/** A fraction may lose its last digits, but no number may turn into a whole one that it is not, however it is written. */
function wouldRound({ text, value }: JsonNumber): boolean {
  if (!Number.isFinite(value) || text.length > LONGEST_NUMBER) return true;
  if (/^-?\d+$/.test(text)) return BigInt(text) !== BigInt(value);
  return Number.isInteger(value) && canonicalDecimal(decimal(text)) !== canonicalDecimal(decimal(String(value)));
}

/** JavaScript would hand the tool a neighbour of the integer that was checked, and so act on another record. */
export function roundedNumber(text: string, isRounded = wouldRound): Refused | undefined {
  const args = MAY_ROUND.test(text) ? parseArguments(text) : undefined;
  if (!args?.ok) return undefined;
  let field: string | undefined;
  forEachLeaf(args.value, (leaf, pointer) => {
    if (leaf instanceof JsonNumber && isRounded(leaf)) field ??= pointer;
  });
  return field === undefined ? undefined : refuse("argument", "ARG_OUT_OF_RANGE", TOO_MANY_DIGITS, field);
}

const fieldOf = ({ path = [] }: SchemaIssue): string =>
  path.reduce<string>((pointer, step) => pointerTo(pointer, String(typeof step === "object" ? step.key : step)), "");

/** A schema's defaults and transforms come first, so that the guard checks the values that will run. */
export async function applySchema(schema: InputSchema, given: unknown): Promise<Result<string>> {
  const text = textOf(given);
  if (!text.ok || !isStandard(schema)) return text;
  const strict = roundedNumber(text.value) ?? parseArguments(text.value);
  if (!strict.ok) return strict;
  const raw = JSON.parse(text.value) as object;
  const verdict = await schema["~standard"].validate(raw);
  if (!verdict.issues) {
    const value = { ...(verdict.value as object) };
    // An undeclared argument that the schema dropped is put back, for the guard to refuse.
    const kept = Object.entries(raw).filter(([key]) => Object.hasOwn(value, key) || !declaredKeys(schema).has(key));
    return stringified({ ...Object.fromEntries(kept), ...value });
  }
  const [field] = verdict.issues.map(fieldOf);
  return refuse("argument", "ARG_REJECTED", "the tool's own check rejects this value; send another", field);
}
