import { pointerTo } from "../text/json.ts";

export type ArgumentCode =
  | "ARG_MISSING"
  | "ARG_UNDECLARED"
  | "ARG_CASE_VARIANT"
  | "ARG_WRONG_TYPE"
  | "ARG_NOT_ALLOWED"
  | "ARG_OUT_OF_RANGE"
  | "ARG_WRONG_LENGTH"
  | "ARG_PATTERN_MISMATCH"
  | "ARG_SCHEMA_MISMATCH"
  | "ARG_TOO_COMPLEX"
  | "ARG_MALFORMED"
  | "ARG_METACHARACTER"
  | "ARG_COMMAND_SUBSTITUTION"
  | "ARG_BACKTICK"
  | "ARG_WILDCARD"
  | "ARG_NEWLINE"
  | "ARG_CONTROL_CHARACTER"
  | "ARG_TRAVERSAL"
  | "ARG_NON_ASCII"
  | "ARG_PUNYCODE"
  | "ARG_LEADING_DASH"
  | "ARG_ODD_ADDRESS"
  | "ARG_URL_SCHEME"
  | "ARG_URL_CREDENTIALS"
  | "ARG_ABSOLUTE_PATH";

/** What is wrong with one value. The hint may quote the contract, never the value. */
export interface ArgumentFault {
  readonly code: ArgumentCode;
  readonly hint: string;
  /** A JSON Pointer from the value that was judged. */
  readonly field?: string;
  /** For a value of the wrong type, the types that would do. */
  readonly types?: readonly string[];
}

export const fault = (code: ArgumentCode, hint: string): ArgumentFault => ({ code, hint });

export const wrongType = (types: readonly string[]): ArgumentFault => ({
  ...fault("ARG_WRONG_TYPE", `send a JSON ${types.join(" or ")}`),
  types,
});

/** The same fault, seen from the object or array that holds the value. */
export const within = (step: string | number, inner: ArgumentFault): ArgumentFault => ({
  ...inner,
  field: pointerTo("", step) + (inner.field ?? ""),
});

/** A schema or type that cannot be enforced. A check that meets such a part throws it, so that `not` cannot make it a pass. */
export class BadContract extends Error {}

/** A check that used up its allowance of work. It is thrown, so that `not` cannot turn it into a pass. */
export class TooComplex extends Error {}

const QUOTABLE = /^[\w$@:/.+*-]{1,48}$/;
const MOST_LISTED = 12;

/** Names from a schema, for a hint. A server wrote them and a model will read them, so only short words are listed. */
export function listed(names: readonly string[]): string {
  const shown = names.filter((name) => QUOTABLE.test(name)).slice(0, MOST_LISTED);
  if (shown.length === 0) return "";
  return ` (${shown.join(", ")}${shown.length < names.length ? ", ..." : ""})`;
}
