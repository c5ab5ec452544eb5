// What the rules for commands and code share: finding facts, and turning one into a match.
import { posix } from "node:path";
import { type Fact, type FactOf, factsOfKind } from "../../effects/facts.ts";
import type { Span } from "../../surface/source.ts";
import type { Skill, Surface } from "../../surface/surface.ts";
import { locate } from "../../surface/text.ts";
import { remembered } from "../../text/lookup.ts";
import type { Match, Severity } from "../rule.ts";
import { type Analysis, analysesIn } from "./analyses.ts";
import { isRealPublicHost } from "./network.ts";
import { adjustedForOrigin } from "./severity.ts";

/** Every fact of these kinds in the surface's commands and code, with the analysis that holds it. */
export function* factsIn<Kind extends Fact["kind"]>(
  surface: Surface,
  ...kinds: Kind[]
): Iterable<readonly [FactOf<Kind>, Analysis]> {
  for (const analysis of analysesIn(surface))
    for (const fact of factsOfKind(analysis.facts, ...kinds)) yield [fact, analysis];
}

const skillsByPlace = remembered(
  ({ skills }: Surface) =>
    new Map(skills.map((one) => [one.kind === "skill" ? posix.dirname(one.source.path) : one.source.path, one])),
);

/** The skill, agent or command that a text is part of. */
export function skillOf(surface: Surface, { text }: Analysis): Skill | undefined {
  const at = (path: string): Skill | undefined =>
    skillsByPlace(surface).get(path) ?? (path === posix.dirname(path) ? undefined : at(posix.dirname(path)));
  return at(text.span.source.path);
}

/** Where a fact is written, together with its `source` if that stands in the same text. Of a command given as words, the word that holds `clue`. */
export function spanOf({ text, offset }: Analysis, fact: Fact, clue?: string): Span {
  const source = (fact.kind === "run" && !text.language && fact.source) || fact;
  if (text.words) {
    const wanted = clue ?? source.command?.name ?? "";
    const near = text.words.slice(0, 200);
    const word = near.find(({ value }) => value === wanted) ?? near.find(({ value }) => value.includes(wanted));
    return word?.span ?? text.span;
  }
  const isHere = source.end > 0 && offset + source.start >= 0 && offset + source.end <= text.value.length;
  const { start, end } = isHere ? source : fact;
  return locate(text, offset + Math.min(start, fact.start), offset + Math.max(end, fact.end));
}

interface FactMatch extends Pick<Match, "message" | "host"> {
  readonly severity: Severity;
  /** The severity where a document only shows the text. */
  readonly whenShown?: Severity;
  readonly clue?: string | undefined;
}

/** The match for a fact, at its place and adjusted for what would run it. */
export function matchFor(analysis: Analysis, fact: Fact, { whenShown, clue, ...details }: FactMatch): Match[] {
  const { origin, subject } = analysis.text;
  const isAimed = isRealPublicHost(details.host) && !/evil|attack|malicious|hacker/.test(details.host);
  return adjustedForOrigin(origin, { ...details, subject, span: spanOf(analysis, fact, clue) }, whenShown, isAimed);
}

/** All that a fact's command is given as text, and what the commands that feed it are. For code, the whole code. */
export function textAround({ command }: Fact, { text }: Analysis): string {
  if (!command) return text.value;
  const feeding = [command, ...(command.input?.from.slice(0, 8) ?? [])];
  return feeding.flatMap(({ name, input, args }) => [name, input?.value, ...args.map(({ value }) => value)]).join(" ");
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

/** Any user of the machine can read and write here. */
export const SHARED_FOLDER = /^\/(?:tmp|var\/tmp|dev\/shm)\//;

/** A path as its author wrote it. */
export const shownPath = (path: string): string => path.replace(/^\/(?=~)|^\/project\//, "");
