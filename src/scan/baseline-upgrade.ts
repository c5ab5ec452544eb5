import { offsetOf } from "../surface/source.ts";
import type { Surface } from "../surface/surface.ts";
import type { Accepted } from "./baseline.ts";
import { fingerprintOf } from "./finding.ts";
import type { Finding } from "./report.ts";

/** The rules whose findings in 0.1.0 marked a few words of a sentence, where they now mark all of it. */
const SENTENCE_RULE = /^(?:TW10[1678]|TF1\d\d)$/;
/** Past these, an old entry no longer applies and its finding shows again. */
const [LONGEST_SENTENCE, MOST_FINDINGS_IN_A_FILE] = [600, 20];
/** The old words may begin with a mark, or end with one, that the sentence leaves out. */
const MARGIN = 2;

/** Every stretch of a text that neither begins nor ends inside a word. */
function* phrasesIn(text: string): Generator<string> {
  const edges = [...text.matchAll(/(?<![a-z\d])|(?![a-z\d])/gi)].map(({ index }) => index);
  for (const start of edges) for (const end of edges) if (end > start) yield text.slice(start, end);
}

function sentenceOf({ file, line, column, endLine, endColumn }: Finding, { files }: Surface): string {
  const source = files.find((each) => each.source.path === file)?.source;
  if (!source) return "";
  const start = Math.max(0, offsetOf(source, { line, column }) - MARGIN);
  const end = offsetOf(source, { line: endLine, column: endColumn }) + MARGIN;
  return source.content.slice(start, Math.min(end, start + LONGEST_SENTENCE)).replace(/\s+/g, " ");
}

/**
 * Points each entry that 0.1.0 wrote for a sentence at today's finding on that sentence, under whichever rule. It does
 * so only if the very words that were accepted are still there, which the old fingerprint proves.
 */
export function upgraded(accepted: readonly Accepted[], findings: readonly Finding[], surface: Surface): Accepted[] {
  const current = new Set(findings.map(({ fingerprint }) => fingerprint));
  const onSentences = findings.filter(({ ruleId }) => SENTENCE_RULE.test(ruleId));
  return accepted.map((entry) => {
    const { ruleId, file, fingerprint, note } = entry;
    if (!fingerprint || !note || current.has(fingerprint) || !SENTENCE_RULE.test(ruleId)) return entry;
    const inFile = onSentences.filter((finding) => finding.file === file).slice(0, MOST_FINDINGS_IN_A_FILE);
    for (const finding of inFile) {
      for (const words of phrasesIn(sentenceOf(finding, surface))) {
        if (fingerprintOf(ruleId, file, finding.subject, words, note) === fingerprint)
          return { ...entry, fingerprint: finding.fingerprint };
      }
    }
    return entry;
  });
}
