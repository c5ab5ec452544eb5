import { patternSource } from "../../../knowledge/paths.ts";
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
  /** A `*` stands for any text. */
  readonly names: readonly string[];
  readonly pattern: RegExp;
  readonly handler: CallHandler;
  /** Set for a call that does nothing by itself, and only passes values or effects on. */
  readonly isNeutral?: boolean;
}

function expandBraces(pattern: string): string[] {
  const [, before, choices, after] = /^([^{]*)\{([^}]*)\}(.*)$/.exec(pattern) ?? [];
  return choices?.split(",").flatMap((choice) => expandBraces(before + choice + after)) ?? [pattern];
}

/** `names` have spaces between them, and may use `*` and `{a,b}` as a shell does. */
export function on(written: string, handler: CallHandler): LibraryEntry {
  const names = [...setOf(written)].flatMap(expandBraces);
  const pattern = new RegExp(`^(?:${names.map((name) => patternSource(name, ".*")).join("|")})$`);
  return { names, pattern, handler };
}

export const neutral = (names: string, handler: CallHandler): LibraryEntry => ({
  ...on(names, handler),
  isNeutral: true,
});

/** All that a call is given, as one value. */
export const givenTo = ({ args, named }: CallArguments): Value => derivedFrom(...args, ...named.values());
