import type { Finding, Grade, Report } from "./report.ts";
import type { Severity } from "./rule.ts";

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
