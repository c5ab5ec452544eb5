// Runs the shared analysis over every command and piece of code, and follows data from one to another.
import { posix } from "node:path";
import { type ScriptFacts, scriptFacts } from "../../effects/commands/analyse.ts";
import { bounded, type FileFlows } from "../../effects/commands/data-flow.ts";
import type { Fact } from "../../effects/facts.ts";
import { baseName } from "../../effects/shell/command.ts";
import { holdsCredentials } from "../../knowledge/credentials.ts";
import type { Code, ShellCommand, Surface } from "../../surface/surface.ts";
import { countBelow, groupedBy, remembered } from "../../text/lookup.ts";
import { extensionFolders } from "../extensions.ts";
import { codeMayMatter, commandMayMatter, gathersData } from "./prefilter.ts";
import { isOnlyShown } from "./severity.ts";
import { withWrittenScripts } from "./written.ts";

/** Shell text, or code in another language. */
export type AnalysedText = ShellCommand & Partial<Pick<Code, "language">>;

/** The facts of a text. Adding `offset` to a fact's place gives its place in the text. */
export interface Analysis extends ScriptFacts {
  readonly text: AnalysedText;
  readonly offset: number;
}

/** The scripts of a scan, by path. */
type Scripts = ReadonlyMap<string, AnalysedText>;

const pathOf = ({ span }: AnalysedText): string => span.source.path;

/** Documents write prompts, placeholders and escaped pipes that no shell would take. The offsets stay the same. */
const asTyped = ({ value, origin, language }: AnalysedText): string =>
  isOnlyShown(origin) && !language
    ? value
        .replace(/^([ \t]{0,12})[$>%] /gm, "$1  ")
        .replaceAll(" \\| ", "  | ")
        .replace(/<([A-Za-z][\w .:/-]{0,60})(?<! )>/g, "_$1_")
    : value;

function mayMatter({ origin, language }: AnalysedText, source: string): boolean {
  if (!isOnlyShown(origin)) return true;
  if (!language) return commandMayMatter(source);
  return (language !== "python" && language !== "javascript") || codeMayMatter(source);
}

function analyse(text: AnalysedText, scripts: Scripts, inherited?: FileFlows): Analysis[] {
  const source = asTyped(text);
  if (!inherited && !mayMatter(text, source)) return [];
  const readModule = (path: string): string | undefined => scripts.get(posix.join(pathOf(text), "..", path))?.value;
  const whole = { text, ...withWrittenScripts(scriptFacts(source, text.language, readModule, inherited)), offset: 0 };
  if (text.language || !whole.fault || !source.trimEnd().includes("\n")) return [whole];
  // One stray quote must not hide the lines after it.
  const lines = Array.from(source.matchAll(/\S.*?(?:(?<![\\|]|&&|\r)(?=\r?\n)|$)/gs))
    .filter(([line]) => mayMatter(text, line))
    .map(({ 0: line, index }) => ({ text, ...scriptFacts(line, "shell", undefined, inherited), offset: index }));
  return [whole, ...lines];
}

/** Analyses texts as one program, and gives each the facts that stand in it. */
function analyseTogether(parts: readonly AnalysedText[]): Analysis[] {
  const joined = scriptFacts(parts.map(asTyped).join("\n"), parts[0]?.language);
  let next = 0;
  const placed = parts.map((text) => {
    const start = next;
    next += text.value.length + 1;
    return { text, start };
  });
  const byPart = groupedBy(joined.facts, (fact) => countBelow(placed, fact.start + 1, ({ start }) => start) - 1);
  // Each part was read in full by itself, or reported for that.
  return placed.map(({ text, start }, at) => ({
    ...joined,
    text,
    facts: byPart.get(at) ?? [],
    fault: undefined,
    offset: -start,
  }));
}

const KEEPS_KEY =
  /\w ?= ?[^\n=]{0,30}(?:environ|getenv|env\.|\$\(.{0,20}\$)\W{0,6}(?:get\W+)?\w{0,40}(?:KEY|TOKEN|SECRET)/;
const DEFINED_NAME = /\b\w+(?= ?=[^=]|\(\) ?\{)|(?<=\b(?:def|function|class) )\w+/g;

/** An agent runs a document's blocks in turn. These are the ones that gather something, and those that use their names. */
function linkedBlocks(blocks: readonly AnalysedText[]): AnalysedText[] {
  const names = new Set<string>();
  let isNeeded = false;
  const linked = blocks.filter((block) => {
    const { value } = block;
    const usesName = names.size > 0 && (value.match(/\w+/g) ?? []).some((word) => names.has(word));
    if (!usesName && !gathersData(value) && !KEEPS_KEY.test(value)) return false;
    isNeeded ||= usesName;
    for (const name of value.match(DEFINED_NAME) ?? []) names.add(name);
    return true;
  });
  const [first] = linked;
  return first && isNeeded && mayMatter(first, linked.map(asTyped).join("\n")) ? linked : [];
}

const SOURCED_FILE = /(?:^|[;&|\s])(?:source|\.) +[^\n;&|]{0,200}?([\w.-]{1,100})["']?(?= *(?:$|[;&|]))/gm;

/** The scripts that something sources, and then all that source them. As one program, each is read only once more. */
function linkedBySource(texts: readonly AnalysedText[]): AnalysedText[] {
  const shell = texts.filter(({ language }) => !language);
  const byName = new Map(shell.filter(({ origin }) => origin === "script").map((one) => [baseName(pathOf(one)), one]));
  const sourcedBy = ({ value }: AnalysedText): AnalysedText[] =>
    [...value.matchAll(SOURCED_FILE)].flatMap(([, name = ""]) => byName.get(name) ?? []);
  const callers = byName.size > 0 ? shell.filter((text) => sourcedBy(text).length > 0) : [];
  return [...new Set([...callers.flatMap(sourcedBy), ...callers])];
}

/** The programs that several texts of an extension make up. */
function jointPrograms(texts: readonly AnalysedText[]): AnalysedText[][] {
  // A block that holds a fence is a sample of Markdown, whose backticks a shell would pair across blocks.
  const blocks = texts.filter(
    ({ origin, value }) => origin === "snippet" && value.endsWith("\n") && !value.includes("```"),
  );
  const documents = [...groupedBy(blocks, (block) => `${block.language} ${pathOf(block)}`).values()];
  const several = ({ length }: readonly AnalysedText[]): boolean => length > 1;
  return [...documents.filter(several).map(linkedBlocks), linkedBySource(texts)].filter(several);
}

/** A fact of another text has no place in this one. */
const placeless = (fact: Fact): Fact => ({
  ...fact,
  ...(fact.kind === "secret" && { name: fact.name ?? fact.command?.name }),
  ...("carries" in fact && { carries: undefined, signsInWith: undefined }),
  command: undefined,
  start: 0,
  end: 0,
});

const isWorthFollowing = (fact: Fact): boolean =>
  fact.kind === "file" ? holdsCredentials(fact.path, false) : fact.kind !== "encodes" && fact.kind !== "decodes";

/** What texts leave for others, by the name of the file that holds it, or of the script that prints it. */
function handedOn(analyses: readonly Analysis[]): Map<string, { by: AnalysedText; facts: readonly Fact[] }[]> {
  const left = analyses.flatMap(({ text: by, outputs: { files, printed } }) =>
    [...files, [by.origin === "script" ? baseName(pathOf(by)) : "", printed] as const]
      .filter(([name, facts]) => name !== "" && facts.some(isWorthFollowing))
      .map(([name, facts]) => ({ name, by, facts })),
  );
  return groupedBy(left, ({ name }) => name);
}

const MOST_WRITERS = 16;

function analyseExtension(texts: readonly AnalysedText[], scripts: Scripts): Analysis[] {
  const alone = new Map(texts.map((text) => [text, analyse(text, scripts)]));
  const used = texts.filter(({ origin }) => origin !== "unused");
  const left = handedOn(used.flatMap((text) => alone.get(text) ?? []));
  for (const text of left.size > 0 ? used : []) {
    const inherited = new Map<string, readonly Fact[]>();
    for (const name of new Set(text.value.match(/[\w.-]+/g))) {
      const facts = (left.get(name) ?? [])
        .slice(0, MOST_WRITERS)
        .flatMap(({ by, facts: own }) => (by === text ? [] : own));
      if (facts.length > 0) inherited.set(name, bounded(facts).map(placeless));
    }
    if (inherited.size > 0) alone.set(text, analyse(text, scripts, inherited));
  }
  return [...[...alone.values()].flat(), ...jointPrograms(used).flatMap(analyseTogether)];
}

const analysed = new WeakSet<Surface>();

export const analysesIn = remembered((surface: Surface): readonly Analysis[] => {
  const scripts = new Map(surface.code.filter(({ origin }) => origin === "script").map((one) => [pathOf(one), one]));
  const folders = extensionFolders(surface);
  // Outside plugins and skills, what lies in the hosts' folders of one project belongs together.
  const extensionOf = (path: string): string =>
    folders.holderOf(path)?.path ?? /^(.*?)(?<![^/])\./.exec(path)?.[1] ?? "";
  const extensions = groupedBy([...surface.commands, ...surface.code], (text) => extensionOf(pathOf(text)));
  const analyses = [...extensions.values()].flatMap((texts) => analyseExtension(texts, scripts));
  analysed.add(surface);
  return analyses;
});

/** The texts that passed the analysis's limits, if any rule asked for it. Tests and the like run nothing. */
export const tooLargeIn = (surface: Surface): AnalysedText[] =>
  (analysed.has(surface) ? analysesIn(surface) : [])
    .filter(({ text, fault }) => fault === "too-large" && text.origin !== "unused")
    .map(({ text }) => text);
