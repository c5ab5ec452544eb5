import { setOf } from "../../../text/words.ts";
import type { Trace } from "../trace.ts";
import { type CallArguments, derivedFrom, type Value } from "../value.ts";

/** A call of a function that the code does not define itself. */
export interface LibraryCall extends CallArguments {
  /** Dotted, such as `os.path.join` or `requests.Session().post`. A method of any other value is `.method`. */
  readonly name: string;
  /** The last part of the name. */
  readonly method: string;
  readonly receiver: Value;
  readonly trace: Trace;
  /** Calls a function of the code's or of a library's. */
  apply(callee: Value, args: readonly Value[]): Value;
  /** Follows text as code of the same language. */
  evaluate(source: string): void;
  /** Follows a module that stands beside the code, if there is one, and gives what it exports. */
  importModule(specifier: string): Value | undefined;
}

/** Records what a call does, and gives its result. `undefined` means that the call is not of this kind after all. */
export type CallHandler = (call: LibraryCall) => Value | undefined;

export interface LibraryEntry {
  readonly names: RegExp;
  readonly handler: CallHandler;
}

const GLOB_SYNTAX: Readonly<Record<string, string>> = { "*": ".*", "{": "(?:", ",": "|", "}": ")" };

/** `names` have spaces between them, and may use `*` and `{a,b}` as a shell does. */
export function on(names: string, handler: CallHandler): LibraryEntry {
  const patterns = Array.from(setOf(names), (name) => name.replace(/\W/g, (mark) => GLOB_SYNTAX[mark] ?? `\\${mark}`));
  return { names: new RegExp(`^(?:${patterns.join("|")})$`), handler };
}

/** All that a call is given, as one value. */
export const givenTo = ({ args, named }: CallArguments): Value => derivedFrom(...args, ...named.values());
