import type { Finding } from "./report.ts";

export interface Accepted {
  readonly ruleId: string;
  readonly file: string;
  /** Missing in an entry imported from Toolward, which then accepts the rule in the whole file. */
  readonly fingerprint?: string;
  /** The finding's message. Set only in an entry of 0.1.0, whose fingerprint may need an upgrade. */
  readonly note?: string;
}

export const baselineText = (findings: readonly Finding[]): string => {
  const accepted = findings
    .map(({ fingerprint, ruleId, file, severity, message }) => ({ file, ruleId, fingerprint, severity, note: message }))
    .sort((a, b) => (`${a.file}\n${a.ruleId}${a.fingerprint}` < `${b.file}\n${b.ruleId}${b.fingerprint}` ? -1 : 1));
  return `${JSON.stringify({ tool: "toolfence", version: 1, fingerprints: 2, accepted }, null, 2)}\n`;
};

/** The findings that a baseline does not accept. A fingerprint accepts one finding, so a new copy still shows. */
export function unaccepted(findings: readonly Finding[], accepted: readonly Accepted[]): Finding[] {
  const wholeFiles = new Set<string>();
  const left = new Map<string, number>();
  for (const { ruleId, file, fingerprint } of accepted) {
    if (fingerprint === undefined) wholeFiles.add(`${ruleId} ${file.replaceAll("\\", "/")}`);
    else left.set(fingerprint, (left.get(fingerprint) ?? 0) + 1);
  }
  return findings.filter(({ ruleId, file, fingerprint }) => {
    const count = left.get(fingerprint) ?? 0;
    left.set(fingerprint, count - 1);
    return count <= 0 && !wholeFiles.has(`${ruleId} ${file}`);
  });
}
