import { accept, type Result, refuse } from "../kernel/refusal.ts";
import { isArray, isObject, type Json } from "../text/json.ts";
import type { ArgumentType } from "./argument-type.ts";
import type { Budget } from "./budget.ts";
import { type ArgumentCode, type ArgumentFault, BadContract, TooComplex, within } from "./fault.ts";
import { checkClosure } from "./schema/closure.ts";
import { type CompiledSchema, compileSchema } from "./schema/compile.ts";
import { Validation } from "./schema/node.ts";
import { caseVariant, foldCase } from "./schema/objects.ts";
import { compileType, type TypeCheck } from "./types/compile.ts";

export interface Contract {
  check(args: Json): Result<void, ArgumentCode | "SCHEMA_INVALID">;
}

export interface ContractOptions {
  /** Undeclared keys pass, unless the schema itself forbids them. */
  readonly open?: boolean;
  /** A `path` must stay below the working folder, as in a manifest. */
  readonly relativePaths?: boolean;
  /**
   * For a schema that its user cannot mend, as a server's. A flaw in it refuses only a call that meets the flaw, and an
   * argument may equal its own default or be left out if it has one, unless its name is among `exceptFor`.
   */
  readonly tolerant?: { readonly exceptFor: ReadonlySet<string> } | undefined;
}

interface TypedArgument {
  /** The dotted name, folded. */
  readonly folded: string;
  readonly name: string;
  readonly check: TypeCheck;
}

const PASSED = accept(undefined);

/** Follows a dotted name through objects and arrays. A key may itself hold dots, so every reading is checked. */
function checkTyped(value: Json, { name, folded, check }: TypedArgument, budget: Budget): ArgumentFault | undefined {
  if (isArray(value)) {
    for (const [index, item] of value.entries()) {
      const found = checkTyped(item, { name, folded, check }, budget);
      if (found) return within(index, found);
    }
    return undefined;
  }
  if (name === "") return check(value, budget);
  if (!isObject(value)) return undefined;
  for (const [key, item] of value) {
    const leads = key.length === name.length || name[key.length] === ".";
    if (!leads || !folded.startsWith(foldCase(key))) continue;
    if (!name.startsWith(key)) return caseVariant(key);
    const rest = key.length + 1;
    const found = checkTyped(item, { name: name.slice(rest), folded: folded.slice(rest), check }, budget);
    if (found) return within(key, found);
  }
  return undefined;
}

function withinBudget(
  value: Json,
  check: (run: Validation) => ArgumentFault | undefined,
  takesDefault?: Validation["takesDefault"],
): ArgumentFault | undefined {
  try {
    return check(new Validation(value, takesDefault));
  } catch (error) {
    if (error instanceof TooComplex) return { code: "ARG_TOO_COMPLEX", hint: `${error.message}; send less` };
    throw error;
  }
}

function unenforceable<Code extends string>(code: Code, what: string, error: unknown): Result<never, Code> {
  if (!(error instanceof BadContract || error instanceof TooComplex)) throw error;
  // The place is made of the schema's own keys, which a hostile server chose.
  const reason = error.message
    .replace(/#\S*/, (place) => place.slice(0, 120))
    .replace(/[^ -~]/g, "?")
    .slice(0, 240);
  return refuse("argument", code, `${what} cannot be enforced: ${reason}`);
}

function compiling<T, Code extends string>(code: Code, what: string, compile: () => T): Result<T, Code> {
  try {
    return accept(compile());
  } catch (error) {
    return unenforceable(code, what, error);
  }
}

/** Why a type cannot be enforced, if it cannot: for reporting when a config or manifest is loaded. */
export function typeProblem(type: ArgumentType): string | undefined {
  try {
    compileType(type, false);
    return undefined;
  } catch (error) {
    if (error instanceof BadContract) return error.message;
    throw error;
  }
}

const SCHEMA = "the tool's schema";
const schemas = new WeakMap<object, Result<CompiledSchema, "SCHEMA_INVALID">>();

function schemaFor(source: Json, mayBeFlawed: boolean): Result<CompiledSchema, "SCHEMA_INVALID"> {
  const known = isObject(source) ? schemas.get(source) : undefined;
  const compiled = known ?? compiling("SCHEMA_INVALID", SCHEMA, () => compileSchema(source));
  if (isObject(source)) schemas.set(source, compiled);
  const flaw = compiled.ok && !mayBeFlawed ? compiled.value.flaw : undefined;
  return flaw ? unenforceable("SCHEMA_INVALID", SCHEMA, flaw) : compiled;
}

/** A tool's JSON Schema, with types on top, keyed by dotted argument name. Each schema object is compiled once. */
export function compileContract(
  inputSchema: Json,
  types: Readonly<Record<string, ArgumentType>> = {},
  { open = false, relativePaths = false, tolerant }: ContractOptions = {},
): Result<Contract, "SCHEMA_INVALID" | "TYPE_INVALID"> {
  const schema = schemaFor(inputSchema, tolerant !== undefined);
  if (!schema.ok) return schema;
  const typed: TypedArgument[] = [];
  for (const [name, type] of Object.entries(types)) {
    const check = compiling("TYPE_INVALID", `the type of ${name}`, () => compileType(type, relativePaths));
    if (!check.ok) return check;
    typed.push({ name, folded: foldCase(name), check: check.value });
  }
  const takesDefault = tolerant && ((name: string): boolean => !tolerant.exceptFor.has(name));
  const faultIn = (args: Json, run: Validation): ArgumentFault | undefined => {
    let first = run.apply(schema.value.root, args) ?? checkClosure(args, run, open);
    for (const argument of typed) first ??= checkTyped(args, argument, run.budget);
    return first;
  };
  return accept({
    check(args: Json): ReturnType<Contract["check"]> {
      try {
        const found = withinBudget(args, (run) => faultIn(args, run), takesDefault);
        return found ? refuse("argument", found.code, found.hint, found.field) : PASSED;
      } catch (error) {
        return unenforceable("SCHEMA_INVALID", SCHEMA, error);
      }
    },
  });
}

/** A schema exactly as written, with nothing closed: for what a tool returns. */
export function compileOutputCheck(source: Json): Result<(value: Json) => ArgumentFault | undefined, "SCHEMA_INVALID"> {
  const schema = schemaFor(source, false);
  return schema.ok ? accept((value) => withinBudget(value, (run) => run.apply(schema.value.root, value))) : schema;
}
