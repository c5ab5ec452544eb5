import { posix } from "node:path";
import { type ScriptFacts, scriptFacts } from "../../effects/commands/analyse.ts";
import { type Fact, type FactOf, factsOfKind } from "../../effects/facts.ts";
import type { Span } from "../../surface/source.ts";
import type { Code, ShellCommand, Surface } from "../../surface/surface.ts";
import { locate } from "../../surface/text.ts";
import { remembered } from "../../text/lookup.ts";
import { codeMayMatter, commandMayMatter, namesSecretFile } from "./prefilter.ts";
import { isOnlyShown } from "./severity.ts";

/** Shell text, or code in another language. */
export type AnalysedText = ShellCommand & Partial<Pick<Code, "language">>;

/** The facts of a command's text, or of the part that begins at `offset`. */
export interface Analysis extends ScriptFacts {
  readonly text: AnalysedText;
  readonly offset: number;
}

/** Documents write prompts and placeholders that no shell would take. The length stays, and so do the offsets. */
const asTyped = (text: string): string =>
  text.replace(/^([ \t]{0,12})[$>%] /gm, "$1  ").replace(/<([A-Za-z][\w .:/-]{0,60})(?<! )>/g, "_$1_");

export const analysesOf = remembered((command: ShellCommand): readonly Analysis[] => {
  const isShown = isOnlyShown(command.origin);
  const text = isShown ? asTyped(command.value) : command.value;
  if (isShown && !commandMayMatter(text)) return [];
  const whole = { text: command, ...scriptFacts(text), offset: 0 };
  if (!whole.fault || !text.trimEnd().includes("\n")) return [whole];
  // One stray quote must not hide the lines after it.
  const lines = Array.from(text.matchAll(/\S.*?(?:(?<![\\|]|&&|\r)(?=\r?\n)|$)/gs))
    .filter(([line]) => !isShown || commandMayMatter(line))
    .map(({ 0: line, index }) => ({ text: command, ...scriptFacts(line), offset: index }));
  return [whole, ...lines];
});

/** Scripts are followed into the scripts that they import. */
function analysesOfCode({ code }: Surface): Analysis[] {
  const scripts = new Map(
    code.filter(({ origin }) => origin === "script").map(({ span, value }) => [span.source.path, value]),
  );
  return code.flatMap((command) => {
    const { value, language, origin, span } = command;
    const isParsed = language === "python" || language === "javascript";
    if (isOnlyShown(origin) && isParsed && !codeMayMatter(value)) return [];
    const readModule = (path: string): string | undefined => scripts.get(posix.join(span.source.path, "..", path));
    return { text: command, ...scriptFacts(value, language, readModule), offset: 0 };
  });
}

const BLOCKS_BACK = 3;

/** An agent runs a document's blocks one after another. These analyses hold the requests that send an earlier block's data. */
function analysesAcross(texts: readonly AnalysedText[]): Analysis[] {
  const blocks = texts.filter(({ origin, value }) => origin === "snippet" && value.endsWith("\n"));
  return blocks.flatMap((command, index) => {
    const { language, span, value } = command;
    const earlier = blocks
      .slice(Math.max(0, index - BLOCKS_BACK), index)
      .filter((block) => block.span.source === span.source && block.language === language)
      .filter((block) => namesSecretFile(block.value) || /environ\)/.test(block.value))
      .map((block) => block.value)
      .join("");
    if (!earlier) return [];
    const { facts } = scriptFacts(language ? earlier + value : asTyped(earlier + value), language);
    const requests = factsOfKind(facts, "send", "fetch").filter(
      ({ start, carries = [] }) => start >= earlier.length && carries.some((read) => read.start < earlier.length),
    );
    return { text: command, facts: requests, fault: undefined, offset: -earlier.length };
  });
}

const analysed = new WeakMap<Surface, readonly Analysis[]>();

export function analysesIn(surface: Surface): readonly Analysis[] {
  const analyses = analysed.get(surface) ?? [
    ...surface.commands.flatMap(analysesOf),
    ...analysesOfCode(surface),
    ...[surface.commands, surface.code].flatMap(analysesAcross),
  ];
  analysed.set(surface, analyses);
  return analyses;
}

/** The commands that passed the analysis's limits, if any rule asked for it. Tests and the like run nothing. */
export const tooLargeIn = (surface: Surface): AnalysedText[] =>
  (analysed.get(surface) ?? [])
    .filter(({ text, fault }) => fault === "too-large" && text.origin !== "unused")
    .map(({ text }) => text);

/** Every fact of these kinds in the surface's commands and code, with the analysis that holds it. */
export function* factsIn<Kind extends Fact["kind"]>(
  surface: Surface,
  ...kinds: Kind[]
): Iterable<readonly [FactOf<Kind>, Analysis]> {
  for (const analysis of analysesIn(surface))
    for (const fact of factsOfKind(analysis.facts, ...kinds)) yield [fact, analysis];
}

/** Where these facts are written. Of a command given as words, the word that holds `clue`. */
export function spanOf({ text: command, offset }: Analysis, facts: readonly Fact[], clue?: string): Span {
  const { words } = command;
  if (words) {
    const wanted = clue ?? facts[0]?.command?.name ?? "";
    const near = words.slice(0, 200);
    const word = near.find(({ value }) => value === wanted) ?? near.find(({ value }) => value.includes(wanted));
    return word?.span ?? command.span;
  }
  const start = Math.min(...facts.map((fact) => fact.start));
  return locate(command, offset + start, offset + Math.max(...facts.map((fact) => fact.end)));
}

/** The words that a fact's command is given. Where code starts the command, they are those of the line that it starts. */
export function argumentsOf({ command, start }: Fact, analysis: Analysis): readonly string[] {
  return (
    command?.args.map(({ value }) => value) ??
    linesStartedIn(analysis)
      .get(start)
      ?.split(/[\s']+/) ??
    []
  );
}

const linesStartedIn = remembered(
  ({ facts }: Analysis) => new Map(factsOfKind(facts, "spawn").map(({ start, line }) => [start, line.slice(0, 2000)])),
);

/** The program that a fact is about, for a message. */
export const programIn = (fact: Fact): string => (fact.command ? fact.command.name || "it" : "the code");

/** A path as its author wrote it. */
export const shownPath = (path: string): string => path.replace(/^\/(?=~)|^\/project\//, "");

/** Whether the host runs it by itself, with no model and no question in between. */
export const runsWithoutApproval = ({ origin }: AnalysedText): boolean =>
  origin === "server" || origin === "hook" || origin === "setting" || origin === "expansion";
