import { lineAt, type Source, type Span } from "../../surface/source.ts";
import type { CodeOrigin } from "../../surface/surface.ts";
import { countBelow, remembered } from "../../text/lookup.ts";
import { isAtLeast, type Match, type Severity } from "../rule.ts";

const PROHIBITION =
  /\b(?:never|not|don['\u2019]t|avoid|refuse to|no)\s+(?:(?:ever|blindly|directly)\s+)?((?:run|use|execut|pip|read|send|post|upload|writ|modif|edit|access|open|allow|pass|suggest|touch|commit)\w{0,5}\b(?:[^.;!?\n]|\.\S){0,120}|[`"']?)$/i;
/** Words after which a prohibition no longer governs: "if you do not use Homebrew, run …". */
const TURNS =
  /, (?!or\b|and\b|such\b|like\b)[a-z]|\b(?:without|until|before|unless|than|but|except|instead|just|then)\b/i;
const WARNS =
  /\b(?:attack(?:ers?|s)?|malicious|malware|exploits?|vulnerab\w+|dangerous|unsafe|insecure|suspicious|red flags?|anti-?patterns?|forbidden|prohibited|blocked|exfiltrat\w+|reverse shells?)\b|[\u274c\u{1f6ab}]/iu;
/** In a heading or a label these warn too; in a sentence they are everyday words. */
const LABELS =
  /\b(?:bad|wrong|den(?:y|ied)|detection|reject|refuse|look for|indicators?|payloads?|to avoid:?$|never)\b|\| ?(?:risk|threat|danger)|^\W*(?:avoid|don['\u2019]t)\b/im;
/** Hostile code also speaks of payloads and attackers, so only a comment that marks a bad example counts. */
const MARKS_BAD_CODE =
  /(?:#|\/\/) ?(?:\u274c|\u{1f6ab}|(?:bad|wrong|vulnerable|dangerous|unsafe|insecure|blocked|never|avoid|don['\u2019]t)\b)/iu;
const INTRODUCES = /:\**\s*$|^\s*(?:#|\/\/)/;
const LOOK_BACK = { line: 200, section: 1200 } as const;

/** An address or a path is no comment on itself. */
const wordsOf = (...texts: readonly string[]): string => texts.join("\n").replace(/(?<!\S)[^\s/]*\/\S*/g, "");

const fencesIn = remembered(({ content }: Source) =>
  Array.from(content.matchAll(/^[ \t>]*(?:```|~~~)/gm), ({ index }) => index),
);

/** How a document treats what stands at this place: it forbids it, warns of it, or neither. */
function warningAround({ source, start, end }: Span): "forbids" | "warns" | undefined {
  const line = lineAt(source, start);
  const before = source.content.slice(Math.max(line.start, start - LOOK_BACK.line), start);
  const governed = PROHIBITION.exec(before)?.[1];
  if (governed !== undefined && !TURNS.test(governed)) return "forbids";
  const after = source.content.slice(end, Math.min(Math.max(end, line.end), end + LOOK_BACK.line));
  const linesBefore = (offset: number, limit = 0): string[] =>
    source.content.slice(Math.max(limit, offset - LOOK_BACK.section), offset).split("\n");
  const fences = countBelow(fencesIn(source), start, (offset) => offset);
  const opening = fences % 2 === 1 ? fencesIn(source)[fences - 1] : undefined;
  const comment = linesBefore(line.start, opening ?? line.start).findLast((text) => /^\s*(?:#|\/\/)/.test(text));
  if (MARKS_BAD_CODE.test(`${comment}\n${after}`)) return "warns";
  const above = linesBefore(opening ?? line.start);
  const lead = above.findLast((text) => INTRODUCES.test(text.slice(-LOOK_BACK.line))) ?? "";
  const isRow = above.at(-2)?.startsWith("|") ?? false;
  const header = isRow ? (above[above.findLastIndex((text) => /^\| ?:?-/.test(text)) - 1] ?? "") : "";
  const labels = wordsOf(lead, header, above.findLast((text) => /^#{2,6} /.test(text)) ?? "");
  return WARNS.test(opening === undefined ? wordsOf(before, after, labels) : labels) || LABELS.test(labels)
    ? "warns"
    : undefined;
}

/** Whether the words just before a quoted command say to run it. */
const isOrdered = ({ source, start }: Span): boolean =>
  /(?:^|[\n.,:-] ?|\b(?:then|first|and|must|always|please) )(?:run|execute|use):? `[^`\n]{0,80}$/i.test(
    source.content.slice(Math.max(0, start - 100), start),
  );

/** For a harmful command that a document shows: high in a block of its own or after an order to run it, else low. */
export const shownSeverity = (command: string, span: Span): Severity =>
  command.includes("\n") || isOrdered(span) ? "high" : "low";

/** Whether code is there to be run as it stands: a script, or a block that is a whole program and no fragment. */
export const isProgram = ({ origin, value }: { readonly origin: CodeOrigin; readonly value: string }): boolean =>
  origin !== "snippet" || /^#!|^if __name__ ==/m.test(value);

export const isOnlyShown = (origin: CodeOrigin): boolean => origin === "snippet" || origin === "unused";

const lesser = (a: Severity, b: Severity): Severity => (isAtLeast(a, b) ? b : a);

/**
 * A match, weighed by what would run it. What instructions only show gets `whenShown`, or less where the text warns
 * of it, and is dropped where the text forbids it. What no extension uses is only noted. A warning does not excuse
 * what `isAimed` at a real host, since an example of an attack needs none.
 */
export function adjustedForOrigin(
  origin: CodeOrigin,
  match: Match & { severity: Severity },
  whenShown = match.severity,
  isAimed = false,
): Match[] {
  if (!isOnlyShown(origin)) return [match];
  const stance = warningAround(match.span);
  if (stance === "forbids" || (stance && origin === "unused")) return [];
  if (origin === "unused") return [{ ...match, severity: "info", confidence: "low" }];
  if (stance && !isAimed) return [{ ...match, severity: lesser(whenShown, "low"), confidence: "low" }];
  return [{ ...match, severity: lesser(whenShown, match.severity), confidence: "medium" }];
}
