import { redactSecrets } from "../knowledge/secrets.ts";
import type { Surface, Unread } from "../surface/surface.ts";
import { inReportOrder } from "./engine.ts";
import type { Finding, Grade, Report } from "./report.ts";
import { isAtLeast, type Severity } from "./rule.ts";
import { reachOf } from "./signs/reach.ts";

const PENALTIES: Readonly<Record<Severity, number>> = { critical: 40, high: 15, medium: 5, low: 1.5, info: 0 };
const GRADES: readonly (readonly [Grade, number])[] = [
  ["A", 90],
  ["B", 80],
  ["C", 65],
  ["D", 45],
];

/** A file that could not be read may hold anything, so each costs as much as a high finding. */
export function scoreOf(findings: readonly Finding[], unread: number): Pick<Report, "score" | "grade" | "counts"> {
  const counts = { critical: 0, high: 0, medium: 0, low: 0, info: 0 };
  let penalty = unread * PENALTIES.high;
  for (const { severity } of findings) {
    counts[severity]++;
    penalty += PENALTIES[severity];
  }
  const score = Math.max(0, 100 - penalty);
  return { score, grade: GRADES.find(([, floor]) => score >= floor)?.[0] ?? "F", counts };
}

export interface ReportParts extends Partial<Pick<Report, "suppressed" | "silenced">> {
  readonly root: string;
  readonly surface: Surface;
  readonly findings: readonly Finding[];
  /** Beside the surface's own. */
  readonly unread?: readonly Unread[];
  readonly startedAt: Date;
  readonly durationMs: number;
}

export function buildReport({ root, surface, findings, startedAt, durationMs, ...rest }: ReportParts): Report {
  const unread = [...surface.unread, ...(rest.unread ?? [])].map(({ file, reason }) => ({
    file: redactSecrets(file),
    reason: redactSecrets(reason),
  }));
  const skills = surface.skills.filter(({ kind }) => kind === "skill").length;
  return {
    tool: "toolfence",
    version: 1,
    root: redactSecrets(root),
    startedAt: startedAt.toISOString(),
    durationMs: Math.round(durationMs),
    findings: findings.toSorted(inReportOrder),
    unread,
    suppressed: rest.suppressed ?? 0,
    silenced: rest.silenced ?? { findings: 0, paths: 0 },
    ...scoreOf(findings, unread.length),
    stats: {
      files: surface.files.length,
      servers: surface.servers.length,
      tools: surface.tools.length,
      skills,
      plugins: surface.plugins.length,
      hooks: surface.hooks.length,
      agents: surface.skills.length - skills,
    },
    reach: reachOf(surface).map(({ reach }) => reach),
  };
}

/** Whether a report fails a threshold. What could not be read may be as grave as anything. */
export const fails = ({ findings, unread }: Report, threshold: Severity | "none"): boolean =>
  threshold !== "none" && (unread.length > 0 || findings.some(({ severity }) => isAtLeast(severity, threshold)));
