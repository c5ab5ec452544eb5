// sed, awk and jq take a small program of their own, which can open files and start commands.

import { namesSecret } from "../../knowledge/secret-names.ts";
import { holdsOnlyTokens } from "../commands/computed-paths.ts";
import { isKnown, joinWords, literal, type ShellWord } from "../shell/command.ts";
import type { Invocation, PatternRule, ProgramTable } from "./spec.ts";

/** A program that is known only at run time may do anything that the language allows. A date or a count in it cannot. */
const isReadable = (program: ShellWord): boolean => isKnown(program) || holdsOnlyTokens(program);

function programsOf(call: Invocation, options: string): ShellWord[] {
  const given = call.words(options);
  const programs = given.length > 0 || call.has("-f --file") ? given : call.operands.slice(0, 1);
  if (!programs.every(isReadable)) call.record("project-code");
  return programs;
}

const BRACKET = /^\[\^?\]?(?:\[:\w+:\]|[^\]\n])*\]/;

/** Where the delimiter that ends a pattern or a replacement stands. In a pattern, brackets may hold the delimiter. */
function endOfPart(script: string, start: number, delimiter: string | undefined, isPattern: boolean): number {
  let at = start;
  for (; at < script.length && script[at] !== delimiter; at++) {
    const bracket = isPattern && script[at] === "[" && BRACKET.exec(script.slice(at, at + 200));
    if (bracket) at += bracket[0].length - 1;
    else if (script[at] === "\\") at++;
  }
  return at;
}

/** The commands of a sed script that read a file, write one, or run a shell, each with the rest of its line. */
function* sedEffects(source: string): Generator<[letter: string, rest: string]> {
  const script = `${source}\n`;
  for (let at = 0; at < source.length; at++) {
    const letter = script[at] as string;
    if ("#rRwWe".includes(letter)) {
      const end = script.indexOf("\n", at);
      if (letter !== "#") yield [letter, script.slice(at + 1, end).trim()];
      at = end;
    } else if ("aic".includes(letter)) at = endOfPart(script, at, "\n", false);
    else if (":btT".includes(letter)) while (/[^;\n]/.test(script[at + 1] ?? ";")) at++;
    else if ("sy/\\".includes(letter)) {
      const delimiter = letter === "/" ? letter : script[++at];
      at = endOfPart(script, at + 1, delimiter, letter !== "y");
      if ("sy".includes(letter)) at = endOfPart(script, at + 1, delimiter, false);
      while (letter === "s" && /[gpiImM\d]/.test(script[at + 1] ?? "")) at++;
    }
  }
}

function sed(call: Invocation): void {
  const given = programsOf(call, "-e --expression");
  const inPlace = call.hasArgument(/^-[a-zA-Z]*i|^--in-place/);
  // BSD sed takes the backup suffix as an argument of its own.
  const [suffix, afterSuffix] = call.operands;
  const scripts = inPlace && suffix?.value === "" && afterSuffix && given[0] === suffix ? [afterSuffix] : given;
  for (const file of call.operands) if (!scripts.includes(file)) call.use(inPlace ? "write" : "select", file);
  const script = joinWords(scripts, "\n");
  for (const [letter, value] of sedEffects(script.value)) {
    if (letter === "e") call.record("unreadable-code");
    else call.use(/w/i.test(letter) ? "write" : "read", { ...script, value });
  }
}

/** A string, a regular expression where a value can start, or a comment. A `#` before a `/` may be in an expression. */
const AWK_LITERAL =
  /"((?:[^"\\\n]|\\[\s\S])*)"?|(?<=(?:^|[~(,!&|{};=?:\n]|print) {0,8})\/(?:[^/\\\n]|\\.){1,500}\/|#[^/\n]{0,500}(?=\n|$)/g;
const AWK_RUNS =
  /\bsystem\s*\( ?(?:"(\d+)" ?\))?|(?<!\|)\|&? ?"(\d+)"(?= ?(?:[;})\n]|$))|(?:"(\d+)" ?)?(?<!\|)\|(?!\|)&?/g;
/** After the sign comes one string, or else a name that is computed. */
const AWK_TARGET = String.raw`\s*(?:"(\d+)"(?=\s*(?:[;)}>\n]|$)))?`;
const AWK_READS = new RegExp(String.raw`\bgetline\b[^;{}\n<>)]{0,100}<${AWK_TARGET}`, "g");
const AWK_WRITES = new RegExp(String.raw`\bprintf?\b[^;{}\n>]{0,2000}>>?${AWK_TARGET}`, "g");

/** Inside parentheses, `>` compares. */
function withoutComparisons(code: string): string {
  let depth = 0;
  return code.replace(/[()>]/g, (sign) => {
    if (sign !== ">") depth = Math.max(0, depth + (sign === "(" ? 1 : -1));
    return sign === ">" && depth > 0 ? " " : sign;
  });
}

function awkProgram(call: Invocation, source: string): void {
  const strings: string[] = [];
  // Each string gives way to its number in the list.
  const code = source
    .replace(AWK_LITERAL, (_, text?: string) => (text === undefined ? " " : `"${strings.push(text) - 1}"`))
    .replace(/([<>]) ?\(("\d+")\)/g, "$1$2")
    .replace(/\\\n|(?<=,)\s*\n/g, " ");
  const record = (role: "shell" | "read" | "write", found: RegExpMatchArray): void => {
    const text = strings[Number(found.slice(1).find(Boolean))];
    const isPlain = text !== undefined && !/\\[\dx]/.test(text) && !(role === "shell" && /^\S*sh$/.test(text));
    if (isPlain) call.use(role, literal(text));
    else call.record(role === "shell" ? "unreadable-code" : "unknown-target");
  };
  for (const found of code.matchAll(AWK_RUNS)) record("shell", found);
  for (const found of code.matchAll(AWK_READS)) record("read", found);
  for (const found of withoutComparisons(code).matchAll(AWK_WRITES)) record("write", found);
  if (/\bARGC\s*(?:=(?!=)|\+)|\bARGV\[[^\]]{0,200}\]\s*=(?!=)|[(,] ?ARGV\b|@(?:include|load)/.test(code))
    call.record("unknown-target");
  // Code that seems to be in a string may show that a quote was misread.
  if (strings.some((text) => /\/inet\d?\/|\bgetline\b|\bsystem\(/.test(text))) call.record("unreadable-code");
  const readsAnyVariable = /\bENVIRON\b(?!\["\d+"\])/.test(code);
  if (readsAnyVariable || (code.includes("ENVIRON") && strings.some(namesSecret))) call.record("prints-environment");
}

function awk(call: Invocation): void {
  const programs = programsOf(call, "-e --source");
  const files = call.operands.filter((word) => !programs.includes(word) && !/^\w+=/.test(word.value));
  call.use(call.values("-i").includes("inplace") ? "write" : "select", files);
  for (const { value } of programs) awkProgram(call, value);
}

function jq(call: Invocation): void {
  const { args } = call.command;
  // These options take a name and then a value, which is no file. yq may start with a subcommand.
  const values = new Set(args.filter((_, index) => /^--arg(?:json)?$/.test(args[index - 2]?.value ?? "")));
  const [filter = literal(""), ...files] = call.operands.filter(
    (word, index) => !values.has(word) && !(index === 0 && /^(?:e|ea|eval|eval-all)$/.test(word.value)),
  );
  call.use(call.has("-i --inplace") ? "write" : "select", files);
  if (!isReadable(filter)) call.record("project-code");
  if (/\b(?:import|include)\s*"|\b(?:str)?load(?:_\w+)?\s*\(/.test(filter.value)) call.record("unknown-target");
  const code = filter.value.replace(/"[\w -]*"/g, "");
  for (const [, name] of code.matchAll(/(?<![.\w$])(?:(?:str)?env|\$ENV)\b(?! ?:)(?:[.(](\w+))?/g))
    if (name === undefined || namesSecret(name)) call.record("credentials", "prints secret variables");
}

const PROGRAM_ON_INPUT: PatternRule = [/-f ?-(?: |$)/, "obeys-input"];

export const TEXT_LANGUAGES: ProgramTable = {
  "sed gsed": { options: { text: "-e --expression", script: "-f --file" }, matching: [PROGRAM_ON_INPUT], handler: sed },
  "awk gawk mawk nawk": {
    options: { text: "-F -v -e -i --source", script: "-f --file" },
    matching: [PROGRAM_ON_INPUT],
    handler: awk,
  },
  "jq yq gojq": { options: { read: "-f --from-file", text: "--arg --argjson --indent -o -p" }, handler: jq },
};
