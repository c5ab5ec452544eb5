import { posix } from "node:path";
import { UNKNOWN } from "../shell/command.ts";
import { format, PERCENT_PLACEHOLDER } from "./library/data.ts";
import { libraryValue } from "./library/environment.ts";
import { asPath } from "./library/files.ts";
import { callLibrary } from "./library/index.ts";
import { memberName, memberOf, picksVariable, setMember } from "./members.ts";
import { exportsOf, modulePaths } from "./modules.ts";
import { type CallExpression, type Expression, type FunctionExpression, type Item, TooMuchWork } from "./syntax.ts";
import type { Trace } from "./trace.ts";
import {
  ARGUMENT,
  type CallArguments,
  concatenate,
  constantOf,
  derivedFrom,
  elementsOf,
  isMark,
  joinPath,
  list,
  meter,
  taintWith,
  textValue,
  unionOf,
  unknown,
  type Value,
  withSource,
} from "./value.ts";

const WORK = { base: 1_000_000, perCharacter: 20 } as const;
/** Past this share of the work, a loop's elements are taken as one value. */
const UNROLLING_SHARE = 0.1;
const MOST_UNROLLED = 64;
/** A function is followed this often, and after that only when it is given something that is known. */
const PLAIN_CALLS = 3;
const MOST_MODULES = 16;
const DEEPEST_EVAL = 4;
const MOST_ITEMS = 2_000;

interface CodeVariable {
  value: Value;
}

interface LexicalScope {
  readonly variables: Map<string, CodeVariable>;
  readonly outer?: LexicalScope;
  /** What the function of this scope has returned. */
  readonly returns: Value[];
}

/** A string that is evaluated, or a module. */
interface ForeignText {
  readonly moduleFolder?: string | undefined;
}

const newScope = (outer?: LexicalScope): LexicalScope => ({ variables: new Map(), outer, returns: [] });

function variableIn(scope: LexicalScope | undefined, name: string): CodeVariable | undefined {
  return scope && (scope.variables.get(name) ?? variableIn(scope.outer, name));
}

const INITIALISERS = ["__init__", "constructor"];
const isInitialiser = ({ key }: Item): boolean => key?.type === "text" && INITIALISERS.includes(key.text);
const initialiserOf = ({ fields }: Value): Value | undefined =>
  INITIALISERS.map((key) => fields?.get(key)).find(Boolean);

const isBlank = (value: Value): boolean =>
  value.texts.every((text) => text === UNKNOWN) &&
  !value.invoke &&
  !value.items &&
  derivedFrom(value).sources.every(isMark);

function operate(operator: string, operands: readonly Value[]): Value {
  const [left = unknown(), right = unknown()] = operands;
  const isArithmetic =
    operands.some((operand) => /^-?[\d.]+$/.test(constantOf(operand) ?? "")) &&
    !/[^\d.\0]/.test(operands.flatMap(({ texts }) => texts).join(""));
  if (operator === "concat") return concatenate(operands);
  if (isArithmetic) return derivedFrom(...operands);
  if (operator === "+")
    return left.items ? list([...left.items, ...elementsOf(right)].slice(0, MOST_ITEMS)) : concatenate(operands);
  if (operator === "%")
    return format(left, PERCENT_PLACEHOLDER, right.items?.length ? right.items : [right], right.fields);
  return operator === "/" ? asPath(joinPath(operands)) : derivedFrom(...operands);
}

/**
 * Follows values through code without running it. Every branch is taken, and a function is followed at each call with
 * that call's arguments.
 */
export class CodeInterpreter {
  readonly #trace: Trace;
  readonly #parse: (source: string) => Expression;
  readonly #start = meter.work;
  #mostWork: number;
  readonly #globals = newScope();
  /** Functions that nothing has called yet. A framework may, so they are followed at the end. */
  readonly #uncalled = new Map<FunctionExpression, Value>();
  /** Callbacks to follow once more at the end, by the place of their call. */
  readonly #later = new Map<number, () => Value>();
  readonly #running = new Set<FunctionExpression>();
  readonly #calls = new Map<FunctionExpression, number>();
  /** Modules whose names were all imported, as by `from os import *`. */
  readonly #opened: Value[] = [];
  /** The values that variables had before the branch that is being followed. */
  #beforeBranch = new Map<CodeVariable, Value>();
  readonly #modules = new Map<string, Value>();
  #evalDepth = 0;
  /** Set while following text that is not the source's own. Its facts are located at the call that led there. */
  #foreign: ForeignText | undefined;

  constructor(trace: Trace, parse: (source: string) => Expression) {
    this.#trace = trace;
    this.#parse = parse;
    this.#mostWork = WORK.base + WORK.perCharacter * trace.source.length;
  }

  /** Gives the value of the last statement. */
  run(): Value {
    const last = this.#evaluate(this.#parse(this.#trace.source), this.#globals);
    // Callers tend to stand below what they call, and following them first gives the others their arguments.
    while (this.#uncalled.size > 0) {
      for (const [definition, value] of [...this.#uncalled].reverse()) {
        if (this.#uncalled.has(definition)) this.#trace.lookInto(this.#apply(value, { args: [], named: new Map() }));
      }
    }
    for (const follow of this.#later.values()) follow();
    return last;
  }

  #evaluate(expression: Expression, scope: LexicalScope): Value {
    if (++meter.work - this.#start > this.#mostWork) throw new TooMuchWork();
    const evaluate = (inner: Expression): Value => this.#evaluate(inner, scope);
    switch (expression.type) {
      case "text":
        return textValue(expression.text);
      case "name":
        return (
          variableIn(scope, expression.name)?.value ?? libraryValue(expression.name.replace(/^%/, ""), this.#trace)
        );
      case "member":
        return memberOf(evaluate(expression.object), evaluate(expression.key), this.#trace);
      case "call":
        return this.#call(expression, scope);
      case "operation":
        return operate(expression.operator, expression.operands.map(evaluate));
      case "collection":
        return this.#collect(expression.items, scope, list([]));
      case "function":
        return this.#define(expression, scope);
      case "class":
        return this.#class(expression.members, scope);
      case "assignment": {
        const value = evaluate(expression.value);
        this.#assign(expression.target, value, scope, expression.declares);
        return value;
      }
      case "loop":
        return this.#loop(expression.target, evaluate(expression.over), expression.body, scope);
      case "choice":
        return unionOf(expression.options.map((option) => this.#branch(() => evaluate(option))));
      case "sequence":
        return expression.steps.map(evaluate).at(-1) ?? unknown();
      case "return":
        scope.returns.push(evaluate(expression.value));
        return unknown();
    }
  }

  /** After code that may not run, a variable has its earlier value or its new one. */
  #branch(follow: () => Value): Value {
    const outer = this.#beforeBranch;
    this.#beforeBranch = new Map();
    const result = follow();
    for (const [variable, earlier] of this.#beforeBranch) {
      variable.value = unionOf([variable.value, earlier]);
      if (!outer.has(variable)) outer.set(variable, earlier);
    }
    this.#beforeBranch = outer;
    return result;
  }

  #loop(target: Expression, over: Value, body: Expression, scope: LexicalScope): Value {
    const elements = elementsOf(over);
    const unrolls = elements.length <= MOST_UNROLLED && meter.work - this.#start < this.#mostWork * UNROLLING_SHARE;
    const results = (unrolls ? elements : [unionOf(elements)]).map((element) => {
      this.#assign(target, element, scope, true);
      return over.items?.length ? this.#evaluate(body, scope) : this.#branch(() => this.#evaluate(body, scope));
    });
    return list(results);
  }

  #collect(items: readonly Item[], scope: LexicalScope, into: Value): Value {
    let whole = into;
    for (const { key, value: written, spread } of items) {
      const value = this.#evaluate(written, scope);
      if (key) setMember(whole, this.#evaluate(key, scope), value);
      else if (!spread) whole.items?.push(value);
      else if (value.name === "environ") whole = { ...whole, name: value.name, sources: value.sources };
      else if (value.fields) {
        whole.fields = new Map([...(whole.fields ?? []), ...value.fields]);
        meter.work += value.fields.size;
        taintWith(whole, unknown(value.sources));
      } else whole.items?.push(...elementsOf(value).slice(0, MOST_ITEMS - whole.items.length));
    }
    return whole;
  }

  #assign(target: Expression, value: Value, scope: LexicalScope, declares: boolean): void {
    if (target.type === "member") {
      setMember(this.#evaluate(target.object, scope), this.#evaluate(target.key, scope), value);
    } else if (target.type === "collection") {
      for (const [index, { key, value: inner, spread, fallback }] of target.items.entries()) {
        const part = spread
          ? value
          : memberOf(value, key ? this.#evaluate(key, scope) : textValue(`${index}`), this.#trace);
        this.#assign(inner, fallback ? unionOf([part, this.#evaluate(fallback, scope)]) : part, scope, declares);
      }
    } else if (target.type === "name" && target.name === "*") this.#opened.push(value);
    else if (target.type === "name") {
      const variable = declares ? scope.variables.get(target.name) : variableIn(scope, target.name);
      if (variable && !this.#beforeBranch.has(variable)) this.#beforeBranch.set(variable, variable.value);
      if (variable) variable.value = value;
      else (declares ? scope : this.#globals).variables.set(target.name, { value });
    }
  }

  #define(definition: FunctionExpression, outer: LexicalScope): Value {
    const [foreign, definedAt] = [this.#foreign, this.#trace.location];
    let lastResult = unknown();
    const invoke = ({ args, named }: CallArguments): Value => {
      const [given, calls] = [[...args, ...named.values()], this.#calls.get(definition) ?? 0];
      this.#uncalled.delete(definition);
      if (this.#running.has(definition)) return derivedFrom(...given);
      if (calls >= PLAIN_CALLS && given.length > 0 && given.every(isBlank)) return lastResult;
      this.#calls.set(definition, calls + 1);
      const scope = newScope(outer);
      for (const [index, { value: target, spread, fallback }] of definition.parameters.entries()) {
        const rest = spread ? { ...list(args.slice(index)), fields: new Map(named) } : undefined;
        const passed = rest ?? args[index] ?? (target.type === "name" ? named.get(target.name) : undefined);
        this.#assign(target, passed ?? (fallback ? this.#evaluate(fallback, scope) : unknown([ARGUMENT])), scope, true);
      }
      this.#running.add(definition);
      if (foreign && this.#trace.location.end === 0) this.#trace.location = definedAt;
      this.#within(foreign, () => this.#evaluate(definition.body, scope));
      this.#running.delete(definition);
      lastResult = unionOf(scope.returns);
      return lastResult;
    };
    const value = { ...unknown(), invoke, isGetter: definition.isGetter };
    if (!this.#calls.has(definition) && foreign?.moduleFolder === undefined) this.#uncalled.set(definition, value);
    return value;
  }

  #within(foreign: ForeignText | undefined, follow: () => void): void {
    const outer = this.#foreign;
    this.#foreign = foreign;
    follow();
    this.#foreign = outer;
  }

  #import(specifier: string): Value | undefined {
    const { language, context } = this.#trace;
    for (const path of modulePaths(specifier, language, this.#foreign?.moduleFolder ?? ".")) {
      const source =
        this.#modules.has(path) || this.#modules.size >= MOST_MODULES ? undefined : context.readModule(path);
      if (source !== undefined) {
        const [scope, exported] = [newScope(), { ...unknown(), fields: new Map() }];
        scope.variables.set("exports", { value: exported });
        scope.variables.set("module", { value: { ...unknown(), fields: new Map([["exports", exported]]) } });
        // Two modules may import each other.
        this.#modules.set(path, exported);
        this.#mostWork += WORK.perCharacter * source.length;
        this.#within({ moduleFolder: posix.dirname(path) }, () => this.#evaluate(this.#parse(source), scope));
        this.#modules.set(path, exportsOf(scope.variables));
      }
      if (this.#modules.has(path)) return this.#modules.get(path);
    }
    return undefined;
  }

  /** A class and all its instances are one value. */
  #class(members: readonly Item[], outer: LexicalScope): Value {
    const instance: Value = {
      ...unknown(),
      invoke(given): Value {
        // Without an initialiser, as in a data class, the arguments become fields.
        if (!initialiserOf(instance)?.invoke?.(given))
          for (const [key, value] of given.named) setMember(instance, textValue(key), value);
        return instance;
      },
    };
    const scope = newScope(outer);
    for (const name of ["this", "self", "cls"]) scope.variables.set(name, { value: instance });
    // Functions that nothing calls are followed from last to first, and methods need the fields that the initialiser sets.
    return this.#collect(
      members.toSorted((a, b) => Number(isInitialiser(a)) - Number(isInitialiser(b))),
      scope,
      instance,
    );
  }

  #call({ callee, args: written, start, end }: CallExpression, scope: LexicalScope): Value {
    const trace = this.#trace;
    const object = this.#evaluate(callee.type === "member" ? callee.object : callee, scope);
    const key = callee.type === "member" ? this.#evaluate(callee.key, scope) : undefined;
    const { items: args = [], fields: named = new Map<string, Value>() } = this.#collect(written, scope, list([]));
    const outer = trace.location;
    if (!this.#foreign) trace.location = { start, end };
    const result = key ? this.#callMethod(object, key, { args, named }) : this.#apply(object, { args, named });
    trace.location = outer;
    return result;
  }

  #callMethod(object: Value, key: Value, given: CallArguments): Value {
    const method = constantOf(key);
    if (method === undefined || object.fields?.has(method)) {
      if (object.name) this.#trace.runHidden(key, true);
      return this.#apply(memberOf(object, key, this.#trace), given);
    }
    const [first, fallback] = given.args;
    const isLookUp = method === "get" && first && ((object.fields && !object.name) || picksVariable(object, first));
    if (isLookUp) return unionOf([memberOf(object, first, this.#trace), ...(fallback ? [fallback] : [])]);
    return this.#callLibrary(memberName(object, method), object, given);
  }

  #apply(callee: Value, given: CallArguments): Value {
    if (callee.invoke) return callee.invoke(given);
    const [object, key] = given.args;
    if (callee.name === "getattr" && object && key) {
      if (object.name && constantOf(key) === undefined) this.#trace.runHidden(key, true);
      return memberOf(object, key, this.#trace);
    }
    const name = callee.name ?? ".";
    const imported = name.includes(".") ? [] : this.#opened;
    const receiver = { ...unknown(callee.sources), sink: callee.sink };
    return unionOf(
      [name, ...imported.map((module) => memberName(module, name))].map((each) =>
        this.#callLibrary(each, receiver, given),
      ),
    );
  }

  #callLibrary(name: string, receiver: Value, given: CallArguments): Value {
    const used = new Set<Value>();
    const apply = (callee: Value, args: readonly Value[]): Value => {
      used.add(callee);
      return this.#apply(callee, { args, named: new Map() });
    };
    const evaluate = (source: string): void => {
      meter.work += WORK.perCharacter * source.length;
      if (++this.#evalDepth > DEEPEST_EVAL) throw new TooMuchWork();
      this.#within({ ...this.#foreign }, () => this.#evaluate(this.#parse(source), this.#globals));
      this.#evalDepth--;
    };
    const method = name.slice(name.lastIndexOf(".") + 1);
    const result = callLibrary({
      ...given,
      name,
      method,
      receiver,
      trace: this.#trace,
      apply,
      evaluate,
      importModule: (specifier): Value | undefined => this.#import(specifier),
    });
    // A callback is given the arguments that follow it, or else the result, in whichever parameter it expects it.
    for (const callback of [...given.args, ...given.named.values()]) {
      if (!callback.invoke || callback.fields || used.has(callback)) continue;
      const following = given.args.includes(callback) ? given.args.slice(given.args.indexOf(callback) + 1) : [];
      const passed = given.named.get("args")?.items ?? following.filter(({ invoke }) => !invoke);
      // A library that has fetched nothing for it calls it as a handler, with someone else's arguments.
      const handed = result.sink || result.sources.length > 0 ? result : withSource(result, ARGUMENT);
      const follow = (): Value => this.#branch(() => apply(callback, [...passed, handed, handed, handed]));
      follow();
      // It may use the variable that the connection is about to be stored in.
      if (result.sink) this.#later.set(this.#trace.location.start, follow);
    }
    return result;
  }
}
