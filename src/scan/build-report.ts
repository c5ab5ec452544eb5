import { redactSecrets } from "../knowledge/secrets.ts";
import type { Surface, Unread } from "../surface/surface.ts";
import { reachOf } from "./analysis/reach.ts";
import { inReportOrder } from "./engine.ts";
import { countsOf, gradeExtensions, scoreOf } from "./extensions.ts";
import type { Finding, Report } from "./report.ts";
import { isAtLeast, type Severity } from "./rule.ts";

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
  const extensions = gradeExtensions(surface, findings, unread);
  const { score, grade } = extensions[0] ?? scoreOf([], 0);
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
    extensions,
    score,
    grade,
    counts: countsOf(findings),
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
