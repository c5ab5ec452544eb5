import type { Surface, Unread } from "../surface/surface.ts";
import { tooLargeIn } from "./analysis/analyses.ts";
import { redactionsIn } from "./analysis/secrets.ts";
import { toFinding } from "./finding.ts";
import type { Finding } from "./report.ts";
import { isAtLeast, type Match, type Rule, type RuleContext, SEVERITIES, type Severity } from "./rule.ts";

/** What a config may change about the rules. */
export interface Overrides {
  readonly rules?: Readonly<Record<string, Severity | "off">>;
  /** Hosts and addresses that the user vouches for, with their subdomains. */
  readonly allowHosts?: readonly string[];
  /** Package names, or their beginnings, that the user vouches for. */
  readonly allowPackages?: readonly string[];
}

export interface ScanOutcome {
  readonly findings: readonly Finding[];
  /** How many findings the overrides removed or lowered. */
  readonly silenced: number;
  /** Each rule that failed, and each file with a command past the limits: what they would have shown is unknown. */
  readonly unread: readonly Unread[];
}

function isAllowed({ host, packageName }: Match, { allowHosts = [], allowPackages = [] }: Overrides): boolean {
  const covers = (allowed: string): boolean => `.${host}`.endsWith(`.${allowed.toLowerCase().replace(/^\*?\./, "")}`);
  if (host !== undefined && allowHosts.some(covers)) return true;
  return (
    packageName !== undefined && allowPackages.some((allowed) => packageName.startsWith(allowed.replace(/\*$/, "")))
  );
}

const compare = (a: string, b: string): number => (a < b ? -1 : a > b ? 1 : 0);

export const inReportOrder = (a: Finding, b: Finding): number =>
  SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity) ||
  compare(a.file, b.file) ||
  a.line - b.line ||
  a.column - b.column ||
  compare(a.ruleId, b.ruleId);

/** Of one rule's matches at one place, the gravest. */
function distinct(rule: Rule, matches: Iterable<Match>): Iterable<Match> {
  const kept = new Map<string, Match>();
  for (const match of matches) {
    const place = `${match.span.start} ${match.span.source.path}`;
    const known = kept.get(place);
    if (!known || !isAtLeast(known.severity ?? rule.severity, match.severity ?? rule.severity)) kept.set(place, match);
  }
  return kept.values();
}

export function runRules(
  surface: Surface,
  rules: Iterable<Rule>,
  context: RuleContext,
  overrides: Overrides = {},
): ScanOutcome {
  const hidden = redactionsIn(surface.files);
  const findings: Finding[] = [];
  const unread: Unread[] = [];
  let silenced = 0;
  for (const rule of rules) {
    const chosen = overrides.rules?.[rule.id];
    function* unlessAllowed(): Iterable<Match> {
      for (const match of rule.check(surface, context)) {
        if (isAllowed(match, overrides)) silenced++;
        else yield match;
      }
    }
    try {
      for (const match of distinct(rule, unlessAllowed())) {
        const found = match.severity ?? rule.severity;
        if (chosen === "off" || (chosen && !isAtLeast(chosen, found))) silenced++;
        if (chosen !== "off") findings.push(toFinding(rule, { ...match, severity: chosen ?? found }, hidden));
      }
    } catch (error) {
      const cause = error instanceof Error ? error.name : "an unknown error";
      unread.push({ file: ".", reason: `rule ${rule.id} stopped with ${cause}, which is a bug in Toolfence` });
    }
  }
  for (const file of new Set(tooLargeIn(surface).map(({ span }) => span.source.path)))
    unread.push({ file, reason: "it holds a command or code that is too large or too deeply nested to read in full" });
  return { findings: findings.sort(inReportOrder), silenced, unread };
}
