import vm from "node:vm";
import { RE2JS } from "re2js";
import type { Budget } from "./budget.ts";
import { BadContract, TooComplex } from "./fault.ts";

/** Whether the pattern matches anywhere in the text. */
export type Pattern = (text: string, budget: Budget) => boolean;

const LONGEST_PATTERN = 4096;

// Where ECMA-262 and RE2 read the same text differently, the ECMA-262 meaning is spelled out for RE2.
const SPACE = String.raw`\t-\r \xa0\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}\x{feff}`;
const NOT_SPACE = String.raw`\x00-\x08\x0e-\x1f!-\x9f\xa1-\x{167f}\x{1681}-\x{1fff}\x{200b}-\x{2027}\x{202a}-\x{202e}\x{2030}-\x{205e}\x{2060}-\x{2fff}\x{3001}-\x{fefe}\x{ff00}-\x{10ffff}`;
const IN_CLASS: Readonly<Record<string, string>> = { "\\s": SPACE, "\\S": NOT_SPACE, "\\b": "\\x08" };
const OUTSIDE_CLASS: Readonly<Record<string, string>> = {
  "\\s": `[${SPACE}]`,
  "\\S": `[${NOT_SPACE}]`,
  // Python, Ruby, Java and PHP end a pattern so.
  "\\Z": "\\z",
  ".": String.raw`[^\n\r\x{2028}\x{2029}]`,
};
const EMPTY_CLASSES: Readonly<Record<string, string>> = {
  "[]": String.raw`[^\x00-\x{10ffff}]`,
  "[^]": String.raw`[\x00-\x{10ffff}]`,
};
/** What V8 would refuse, or take for a plain letter. */
const FOREIGN_SPELLINGS: Readonly<Record<string, string>> = { "\\A": "^", "\\Z": "$", "\\z": "$", "(?P<": "(?<" };
/** A surrogate pair, another escape, a POSIX class, the start of a class, or one character. */
const TOKEN = /\\ud[89ab]\w\w\\ud[c-f]\w\w|\\u[\da-f]{4}|\\u\{|\\.|\[:\^?[a-z]{4,6}:\]|\[\^?\]?|./gis;
const DOT_ALL = /\(\?[a-z]*s[a-z]*[:)]/;

function translateEscape(token: string): string {
  if (!token.startsWith("\\u") || token.length === 2) return token;
  if (token === "\\u{") return "\\x{";
  const units = token.split(/\\u/i).slice(1);
  const character = String.fromCharCode(...units.map((unit) => Number.parseInt(unit, 16)));
  return `\\x{${character.codePointAt(0)?.toString(16)}}`;
}

function translate(source: string): string {
  const dotAll = DOT_ALL.test(source);
  let inClass = false;
  return source.replace(TOKEN, (token) => {
    if (inClass) {
      inClass = token !== "]" && !(token in EMPTY_CLASSES);
      return IN_CLASS[token] ?? translateEscape(token);
    }
    inClass = token === "[" || token === "[^";
    if (token === "." && dotAll) return token;
    return OUTSIDE_CLASS[token] ?? EMPTY_CLASSES[token] ?? translateEscape(token);
  });
}

function attempt<T>(compile: () => T): T | undefined {
  try {
    return compile();
  } catch {
    return undefined;
  }
}

function linear(source: string): Pattern | undefined {
  const compiled = attempt(() => RE2JS.compile(translate(source)));
  if (!compiled) return undefined;
  const size = compiled.programSize();
  return (text, budget) => {
    budget.spendOnPattern((text.length + 1) * size);
    return compiled.test(text);
  };
}

let timer: { readonly context: vm.Context; readonly script: vm.Script } | undefined;

/** Look-arounds and back-references have no linear form. They run on V8's engine, which a deadline interrupts. */
function underDeadline(written: string): Pattern | undefined {
  const source = written.replace(/\\.|\(\?P</gs, (token) => FOREIGN_SPELLINGS[token] ?? token);
  const native = attempt(() => new RegExp(source, "u")) ?? attempt(() => new RegExp(source));
  if (!native) return undefined;
  return (text, budget) => {
    timer ??= { context: vm.createContext(), script: new vm.Script("match()") };
    const { context, script } = timer;
    context.match = (): boolean => {
      const start = performance.now();
      const matched = native.test(text);
      budget.backtrackingMs -= performance.now() - start;
      return matched;
    };
    budget.spend(100);
    try {
      if (budget.backtrackingMs >= 1)
        return script.runInContext(context, { timeout: Math.floor(budget.backtrackingMs) });
    } catch {
      // The deadline passed, or the engine ran out of stack.
    } finally {
      context.match = undefined;
    }
    throw new TooComplex("matching this against the pattern takes too long");
  };
}

/** Takes ECMA-262 syntax, and the RE2 syntax that Go, Rust and Python servers write. */
export function compilePattern(source: string): Pattern {
  if (source.length > LONGEST_PATTERN)
    throw new BadContract(`a pattern may have at most ${LONGEST_PATTERN} characters`);
  const pattern = linear(source) ?? underDeadline(source);
  if (!pattern) throw new BadContract("the pattern is not a regular expression");
  return pattern;
}
