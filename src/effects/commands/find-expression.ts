import { literal, type ShellWord, type SimpleCommand } from "../shell/command.ts";

/** Patterns for the names that pass some tests. `undefined` lets every name pass, and `_` a few that cannot be named. */
type Names = readonly string[] | undefined;

const ACTION = /^-(?:delete|f?print[0f]?|f?ls|exec(?:dir)?|ok(?:dir)?)$/;
const HAS_NO_VALUE =
  /^-(?:delete|print0?|ls|prune|quit|empty|depth|true|false|xdev|mount|follow|daystart|no\w+|\w+able)$/;
const DEEPEST = 32;
const MOST_NAMES = 64;

/** Unlike the shell, `find` and `grep` let a leading `*` match a leading dot. */
export const withHidden = (pattern: string): string[] =>
  /^\*[^*]/.test(pattern)
    ? [pattern, `.${pattern}`, ...(/^\*\.\w/.test(pattern) ? [pattern.slice(1)] : [])]
    : [pattern];

/** A pattern of nothing but wildcards and dots lets nearly every file through. */
export const narrows = (pattern: string): boolean => /[^*?./]|^\.\*$/.test(pattern.replace(/\[[^\]]*\]*/g, "?"));

/** Age and size say nothing of what a file is, so they narrow nothing. */
function namesPassing(test: string, value: string): Names {
  if (test === "-name") return narrows(value) ? [value] : undefined;
  if (test === "-iname")
    return narrows(value) ? [...new Set([value, value.toLowerCase(), value.toUpperCase()])] : undefined;
  if (/^-i?(?:path|wholename)$/.test(test)) {
    const name = value.split("/").findLast(narrows);
    return name === undefined ? undefined : [name];
  }
  if (/^-i?regex$/.test(test)) {
    const [, endings] = /\\\.\\?\(?([\w|\\]+?)\\?\)?\$?$/.exec(value.slice(-200)) ?? [];
    if (endings) return endings.split(/\\?\|/).map((ending) => `*.${ending}`);
    return /\w{3}/.test(value) ? ["_"] : undefined;
  }
  return test === "-empty" || test === "-false" || (/^-x?type$/.test(test) && /^[lsp]$/.test(value))
    ? ["_"]
    : undefined;
}

function either(all: readonly Names[]): Names {
  if (all.includes(undefined)) return undefined;
  const names = [...new Set(all.flatMap((one) => one ?? []))];
  return names.length > MOST_NAMES ? ["*", ".*"] : names;
}

/** The names that reach an action of the expression. A test narrows only the actions that come after it. */
function namesActedOn(words: readonly string[]): Names {
  const reached: Names[] = [];
  let at = 0;
  const group = (outer: Names, depth: number): Names => {
    const branches: Names[] = [];
    let [names, negated] = [outer, false];
    while (at < words.length) {
      const word = words[at++] as string;
      if (word === ")" && depth > 0) break;
      if (word === "!" || word === "-not") negated = !negated;
      else if (word === "-o" || word === "-or" || word === ",") {
        branches.push(names);
        names = outer;
      } else if (word !== "-a" && word !== "-and") {
        const passing = word === "(" && depth < DEEPEST ? group(names, depth + 1) : test(word, names);
        if (!negated && passing && (!names || names.includes("_") || word === "(")) names = passing;
        negated = false;
      }
    }
    return either([...branches, names]);
  };
  const test = (word: string, names: Names): Names => {
    if (ACTION.test(word)) reached.push(names);
    if (/^-(?:exec|ok)/.test(word)) while (at < words.length && !/^[;+]$/.test(words[at++] as string));
    else if (word.startsWith("-")) return namesPassing(word, HAS_NO_VALUE.test(word) ? "" : (words[at++] ?? ""));
    return undefined;
  };
  const printed = group(undefined, 0);
  return reached.length > 0 ? either(reached) : printed;
}

/** Where `find` starts, and patterns below there for what it acts on. */
export function findTargets({ args }: SimpleCommand): { roots: ShellWord[]; names: string[] } {
  const given = args.slice(args.findIndex((word) => !/^-[HLPEXdsx]$/.test(word.value)));
  const end = given.findIndex((word) => /^[-(!]/.test(word.value));
  const roots = end < 0 ? given : given.slice(0, end);
  const expression = given.slice(roots.length).map(({ value }) => value);
  const depth = expression.join(" ").includes("-maxdepth 1 ") ? "" : "**/";
  const names = namesActedOn(expression)?.flatMap(withHidden) ?? ["*"];
  return { roots: roots.length > 0 ? roots : [literal(".")], names: names.map((name) => depth + name) };
}
