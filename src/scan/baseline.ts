import { offsetOf } from "../surface/source.ts";
import type { Surface } from "../surface/surface.ts";
import { groupedBy } from "../text/lookup.ts";
import { fingerprintOf } from "./finding.ts";
import type { Finding } from "./report.ts";
import { isAtLeast, type Severity } from "./rule.ts";

export interface Accepted {
  readonly ruleId: string;
  readonly file: string;
  /** Missing in an entry imported from Toolward, which then accepts the rule in the whole file. */
  readonly fingerprint?: string;
  /** How grave the finding was when it was accepted. */
  readonly severity?: Severity;
  /** The finding's message. Set only in an entry of 0.1.0, whose fingerprint may need an upgrade. */
  readonly note?: string;
}

export const baselineText = (findings: readonly Finding[]): string => {
  const accepted = findings
    .map(({ fingerprint, ruleId, file, severity, message }) => ({ file, ruleId, fingerprint, severity, note: message }))
    .sort((a, b) => (`${a.file}\n${a.ruleId}${a.fingerprint}` < `${b.file}\n${b.ruleId}${b.fingerprint}` ? -1 : 1));
  return `${JSON.stringify({ tool: "toolfence", version: 1, fingerprints: 2, accepted }, null, 2)}\n`;
};

/**
 * The findings that a baseline does not accept. A fingerprint accepts one finding, so a new copy still shows. So does
 * one that has become graver, as when a hook starts to run a script that nothing used.
 */
export function notInBaseline(findings: readonly Finding[], accepted: readonly Accepted[]): Finding[] {
  const unused = groupedBy(accepted, ({ fingerprint }) => fingerprint);
  const wholeFiles = new Set(
    unused.get(undefined)?.map(({ ruleId, file }) => `${ruleId} ${file.replaceAll("\\", "/")}`),
  );
  return findings.filter(({ ruleId, file, fingerprint, severity }) => {
    const entries: Accepted[] = unused.get(fingerprint) ?? [];
    const index = entries.findIndex((entry) => isAtLeast(entry.severity ?? severity, severity));
    if (index >= 0) entries.splice(index, 1);
    return index < 0 && !wholeFiles.has(`${ruleId} ${file}`);
  });
}

/** The rules whose findings in 0.1.0 marked a few words of a sentence, where they now mark all of it. */
const SENTENCE_RULE = /^(?:TW10[1678]|TF1\d\d)$/;
/** Past these, an old entry no longer applies and its finding shows again. */
const [LONGEST_TEXT, MOST_FINDINGS_IN_A_FILE] = [600, 20];
/** The old words may take in a mark beside the sentence, or a path or a call near the call that is marked now. */
const MARGIN = { sentence: 2, code: 120 } as const;

/** Every stretch of a text between the edges of words. One old pattern ended a letter after a dot. */
function* phrasesIn(text: string): Generator<string> {
  const edges = [...text.matchAll(/(?<![a-z\d])|(?![a-z\d])|(?<=\.\w)/gi)].map(({ index }) => index);
  for (const start of edges) for (const end of edges) if (end > start) yield text.slice(start, end);
}

function textAround({ ruleId, file, line, column, endLine, endColumn }: Finding, { files }: Surface): string {
  const source = files.find((each) => each.source.path === file)?.source;
  if (!source) return "";
  const margin = SENTENCE_RULE.test(ruleId) ? MARGIN.sentence : MARGIN.code;
  const start = Math.max(0, offsetOf(source, { line, column }) - margin);
  const end = offsetOf(source, { line: endLine, column: endColumn }) + margin;
  return source.content.slice(start, Math.min(end, start + LONGEST_TEXT)).replace(/\s+/g, " ");
}

/** A sentence may have moved to another rule. A finding in code keeps its rule, and any host that it named. */
function maySucceed({ ruleId, note = "" }: Accepted, finding: Finding): boolean {
  if (SENTENCE_RULE.test(ruleId)) return SENTENCE_RULE.test(finding.ruleId);
  const hosts = note.match(/(?<!\S)[\w-]+(?:\.[\w-]+)+(?!\S)/g) ?? [];
  return finding.ruleId === ruleId && hosts.every((host) => finding.message.split(" ").includes(host));
}

/**
 * Points each entry that 0.1.0 wrote at today's finding in the same place. It does so only if the very words that were
 * accepted are still there, which the old fingerprint proves.
 */
export function upgraded(accepted: readonly Accepted[], findings: readonly Finding[], surface: Surface): Accepted[] {
  const current = new Set(findings.map(({ fingerprint }) => fingerprint));
  const taken = new Set<Finding>();
  return accepted.map((entry) => {
    const { ruleId, file, fingerprint, note } = entry;
    if (!fingerprint || !note || current.has(fingerprint)) return entry;
    const candidates = findings.filter(
      (finding) => finding.file === file && !taken.has(finding) && maySucceed(entry, finding),
    );
    for (const finding of candidates.slice(0, MOST_FINDINGS_IN_A_FILE)) {
      for (const words of phrasesIn(textAround(finding, surface))) {
        if (fingerprintOf(ruleId, file, finding.subject, words, note) !== fingerprint) continue;
        taken.add(finding);
        return { ...entry, fingerprint: finding.fingerprint };
      }
    }
    return entry;
  });
}
