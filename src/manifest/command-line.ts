// Compiles a manifest's `exec` or `template`, with its mappings and conditionals, into a list of arguments.

import { type ManifestDocument, ManifestFault } from "./format.ts";
import { isNumeric, type ManifestParameter } from "./parameters.ts";
import { fill, isOmitted, type Lookup, MisplacedValue, type PlaceholderValue, placeholdersIn } from "./template.ts";

interface Comparison {
  readonly name: string;
  readonly equal: boolean;
  /** Absent for a bare name. */
  readonly text: string | undefined;
}

/** Alternatives, each of which is a list of comparisons that must all hold. */
type ArgumentCondition = readonly (readonly Comparison[])[];

const OPERAND = String.raw`'(?<single>[^']*)'|"(?<double>[^"]*)"|(?<bare>[^\s'"]+)`;
const TEST = String.raw`(?<name>[A-Za-z_][\w-]*)(?:\s*(?<sign>[=!])=\s*(?:${OPERAND}))?`;
const COMPARISON = new RegExp(String.raw`\s*${TEST}(?:\s+(?<joiner>and|or)\s|\s*$)`, "gy");

/** Reads `a == 'x' and b != 0 or c`. */
export function parseCondition(source: string): ArgumentCondition | undefined {
  const alternatives: Comparison[][] = [[]];
  for (const { groups = {} } of source.matchAll(COMPARISON)) {
    const { name = "", sign, single, double, bare, joiner } = groups;
    alternatives.at(-1)?.push({ name, equal: sign === "=", text: single ?? double ?? bare });
    if (!joiner) return alternatives;
    if (joiner === "or") alternatives.push([]);
  }
  return undefined;
}

function isTrue({ name, equal, text }: Comparison, lookup: Lookup): boolean {
  const { text: actual = "", parameter } = lookup(name) ?? {};
  // `port != 0` must not add `-p` with no port after it.
  const isLeftOutZero = text === "0" && actual === "" && parameter !== undefined && isNumeric(parameter);
  if (text !== undefined) return (actual === text || isLeftOutZero) === equal;
  // `when = "force"` must not add its flag for `force = false`.
  return parameter?.type === "boolean" ? actual === "true" : actual !== "";
}

export const holds = (condition: ArgumentCondition, lookup: Lookup): boolean =>
  condition.some((all) => all.every((comparison) => isTrue(comparison, lookup)));

interface TemplateWord {
  readonly text: string;
  /** A quoted word, like an element of `exec`, is one argument even when it is empty. */
  readonly quoted: boolean;
}

/** Words of the manifest's own that a placeholder stands for: a mapping, a conditional or a default. */
type Fragment = (lookup: Lookup) => readonly TemplateWord[];

export type CommandLine = (lookup: Lookup) => string[];

const QUOTED = /\\(.)|'([^']*)'|"((?:[^"\\]|\\.)*)"/gs;
const WORD = new RegExp(`(?:[^\\s'"\\\\]|${QUOTED.source})+`, "gs");

/** Splits by a shell's quoting rules, before any value is filled in. */
function split(template: string, path: readonly string[]): TemplateWord[] {
  if (template.replace(WORD, "").trim() !== "") throw new ManifestFault(path, "a quote is not closed");
  return Array.from(template.matchAll(WORD), ([written]) => ({
    quoted: /['"]/.test(written),
    text: written
      .replace(QUOTED, (_, escaped?: string, single?: string, double?: string) =>
        escaped === "\n" ? "" : (escaped ?? single ?? double?.replace(/\\([\\"$`])/g, "$1") ?? ""),
      )
      // Published manifests double the braces of curl's variables. Other doubled braces are a program's own syntax.
      .replace(/%\{(\{\w+\})\}/g, "%$1"),
  }));
}

const CONDITION_SYNTAX = "expected NAME, NAME == 'text' or NAME != 'text', joined by `and` or `or`";

export function fragmentsOf(
  { command }: ManifestDocument,
  parameters: ReadonlyMap<string, ManifestParameter>,
): Map<string, Fragment> {
  const wordsOf = (written: string | readonly string[], ...path: string[]): TemplateWord[] => {
    if (typeof written === "string" && !command.exec) return split(written, ["command", ...path]);
    return written === "" ? [] : [written].flat().map((text) => ({ text, quoted: true }));
  };
  const fragments = new Map<string, Fragment>();
  for (const [name, text] of Object.entries(command.defaults)) {
    if (parameters.has(name) || typeof text !== "string" || !/^-.*\s/.test(text)) continue;
    const words = wordsOf(text, "defaults", name);
    fragments.set(name, () => words);
  }
  for (const [name, table] of Object.entries(command.mappings)) {
    const choices = new Map(
      Object.entries(table).map(([choice, text]) => [choice, wordsOf(text, "mappings", name, choice)]),
    );
    const fragment: Fragment = (lookup) => choices.get(lookup(name)?.text ?? "") ?? [];
    fragments.set(`_${name}`, fragment).set(`_${name}_flags`, fragment);
    // ToolClad's documentation calls the mapping of `scan_type` `{_scan_flags}`.
    const short = `_${name.replace(/_type$/, "")}_flags`;
    if (!fragments.has(short)) fragments.set(short, fragment);
  }
  for (const [name, { when, template }] of Object.entries(command.conditionals)) {
    const condition = parseCondition(when);
    if (!condition) throw new ManifestFault(["command", "conditionals", name, "when"], CONDITION_SYNTAX);
    const words = wordsOf(template, "conditionals", name, "template");
    fragments.set(`_${name}`, (lookup) => (holds(condition, lookup) ? words : []));
  }
  return fragments;
}

const NAMES_OPTION = "leave this out: it would name an option, and the manifest does not say which ones may be named";

/** Refuses a caller's value where it would be more than data. `before` is the start of its own argument. */
function refuseMisplaced(value: PlaceholderValue, before: string, argv: readonly string[]): void {
  const { text = "", parameter } = value;
  if (!value.supplied || !parameter || parameter.allowed) return;
  // A mapping or conditional that stands for the program may turn out to be empty.
  if (argv.length === 0)
    throw new MisplacedValue(value, "ARG_NOT_ALLOWED", "leave this out, as it would name the program");
  if (argv.includes("--")) return;
  const numeric = isNumeric(parameter);
  const patterned = parameter.pattern !== undefined;
  if (/^--?$/.test(before) && !numeric && !patterned) throw new MisplacedValue(value, "ARG_NOT_ALLOWED", NAMES_OPTION);
  if (before !== "") return;
  if (text.startsWith("-") && !(numeric && (parameter.min ?? 0) < 0))
    throw new MisplacedValue(value, "ARG_LEADING_DASH", "do not start with a dash, which reads as an option");
  if (text.startsWith("@") && !patterned)
    throw new MisplacedValue(value, "ARG_LEADING_AT", "do not start with @, which programs read as a file to include");
}

function expand(words: readonly TemplateWord[], fragments: ReadonlyMap<string, Fragment>, lookup: Lookup): string[] {
  const argv: string[] = [];
  const spliced = words.flatMap((word): readonly TemplateWord[] => {
    const names = placeholdersIn(word.text);
    const whole = word.text === `{${names[0]}}` ? fragments.get(names[0] ?? "") : undefined;
    if (whole) return whole(lookup);
    const inline = (name: string): PlaceholderValue | undefined => {
      const fragment = fragments.get(name);
      const texts = fragment?.(lookup).map(({ text }) => text);
      return texts && { text: texts.join(" ") };
    };
    return [{ ...word, text: fill(word.text, inline) }];
  });
  for (const { text, quoted } of spliced) {
    if (isOmitted(text, lookup)) continue;
    const argument = fill(text, lookup, (value, before) => {
      refuseMisplaced(value, before, argv);
      return value.text ?? "";
    });
    // A word with a default stays even if a caller empties it, or the next word would take its place.
    const emptied = placeholdersIn(text).some((name) => lookup(name)?.supplied && lookup(name)?.parameter?.default);
    if (argument !== "" || quoted || emptied) argv.push(argument);
  }
  return argv;
}

const wordsOfCommand = ({ command: { exec, template = "" } }: ManifestDocument): TemplateWord[] =>
  exec?.map((text) => ({ text, quoted: true })) ?? split(template, ["command", "template"]);

/** Each option that would take the next argument for its own if an optional one were left out, with that one. */
export function optionsBeforeOptionalArguments(
  document: ManifestDocument,
  parameters: ReadonlyMap<string, ManifestParameter>,
): [string, string][] {
  const words = wordsOfCommand(document).map(({ text }) => text);
  const optional = [...parameters.values()].filter(
    (parameter) => !parameter.required && parameter.default === undefined,
  );
  return words.slice(0, -2).flatMap((option, at): [string, string][] => {
    const operand = optional.find(({ name }) => words[at + 1] === `{${name}}`);
    return operand && /^--?\w[\w-]*$/.test(option) ? [[option, operand.name]] : [];
  });
}

/** Compiles `exec` or `template`. The words are fixed here, so no value can add one, or split into two. */
export function commandLineOf(
  document: ManifestDocument,
  parameters: ReadonlyMap<string, ManifestParameter>,
): CommandLine {
  const { exec, mappings, conditionals } = document.command;
  const path = ["command", exec ? "exec" : "template"];
  const words = wordsOfCommand(document);
  const fragments = fragmentsOf(document, parameters);
  const used = words.flatMap(({ text }) => placeholdersIn(text));
  if (!words[0]?.text) throw new ManifestFault(path, "it names no program");
  if (JSON.stringify([words, mappings, conditionals]).includes("{_secret:")) {
    throw new ManifestFault(path, "every user can read a command line; pass the secret in [command.env]");
  }
  for (const parameter of placeholdersIn(words[0].text).flatMap((name) => parameters.get(name) ?? [])) {
    if (!parameter.allowed || !(parameter.required || parameter.default)) {
      throw new ManifestFault(path, `${parameter.name} chooses the program, so it must be a required enum`);
    }
  }
  const unplaced = Object.keys(conditionals).filter((name) => !used.includes(`_${name}`));
  const all = [...words, ...unplaced.map((name) => ({ text: `{_${name}}`, quoted: false }))];
  return (lookup) => expand(all, fragments, lookup);
}
