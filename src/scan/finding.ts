import { redactionOf, redactSecrets, type Secret } from "../knowledge/secrets.ts";
import { lineAt, positionOf, type Span } from "../surface/source.ts";
import { digest } from "../text/digest.ts";
import { countBelow } from "../text/lookup.ts";
import { type Redactions, redactionsIn } from "./analysis/secrets.ts";
import type { Finding } from "./report.ts";
import type { Match, RuleInfo } from "./rule.ts";

const SHOWN = { before: 60, match: 160, after: 40, message: 600, subject: 200 } as const;
const FINGERPRINTED = 4096;
/** A message that shares this much with a secret is quoting it. */
const QUOTED = 8;

const redactionsInText = redactionsIn([]);

function overlapping(secrets: readonly Secret[], start: number, end: number): Secret[] {
  const low = countBelow(secrets, start + 1, (secret) => secret.end);
  let high = low;
  while ((secrets[high]?.start ?? end) < end) high++;
  return secrets.slice(low, high);
}

/** A stretch of the source. A secret is cut out by its place, so a part of one never shows either. */
function redacted({ source, start, end }: Span, secrets: readonly Secret[], from = start): string {
  let [text, done] = ["", start];
  for (const secret of overlapping(secrets, start, end)) {
    const continues = secret.start < start && start > from;
    text += source.content.slice(done, Math.max(done, secret.start)) + (continues ? "" : redactionOf(secret.format));
    done = Math.min(end, secret.end);
  }
  return (text + source.content.slice(done, end)).toWellFormed();
}

function excerpt(span: Span, secrets: readonly Secret[]): Pick<Finding, "snippet" | "highlight"> {
  const { source, start } = span;
  const line = lineAt(source, start);
  const end = Math.max(start, Math.min(span.end, line.end, start + SHOWN.match));
  const [from, to] = [Math.max(line.start, start - SHOWN.before), Math.max(end, Math.min(line.end, end + SHOWN.after))];
  const before = (from > line.start ? "…" : "") + redacted({ source, start: from, end: start }, secrets);
  const match = redacted({ source, start, end }, secrets, from);
  const after = redacted({ source, start: end, end: to }, secrets, from) + (to < line.end ? "…" : "");
  return { snippet: before + match + after, highlight: { start: before.length, end: before.length + match.length } };
}

/** A rule may have quoted a secret without the name that marks it as one, or only its beginning. */
function safe(text: string, { source }: Span, near: readonly Secret[], limit: number): string {
  let kept = redactSecrets(text);
  for (const { start, end, format } of near) {
    const secret = source.content.slice(start, end);
    const at = kept.indexOf(secret.slice(0, QUOTED));
    let length = 0;
    while (at >= 0 && length < secret.length && kept[at + length] === secret[length]) length++;
    if (at >= 0) kept = kept.slice(0, at) + redactionOf(format) + kept.slice(at + length);
  }
  return (kept.length > limit ? `${kept.slice(0, limit)}…` : kept).toWellFormed();
}

/** A short quotation for a message. It is redacted before it is cut, since half a secret is no longer recognised. */
export function quote(text: string): string {
  const plain = redactSecrets(text.slice(0, 2000)).replaceAll("\0", "…").replace(/\s+/g, " ");
  return `\`${plain.length > 100 ? `${plain.slice(0, 100)}…` : plain}\``;
}

export const fingerprintOf = (
  ruleId: string,
  file: string,
  subject: string,
  matched: string,
  message: string,
): string => digest(JSON.stringify([ruleId, file, subject, matched, message])).slice(0, 32);

export function toFinding(rule: RuleInfo, match: Match, hidden: Redactions = redactionsInText): Finding {
  const { span } = match;
  const { source, start } = span;
  const secrets = hidden(source);
  const bounded = { source, start, end: Math.min(span.end, start + FINGERPRINTED) };
  const near = overlapping(secrets, start, bounded.end);
  const [from, to] = [positionOf(source, start), positionOf(source, span.end)];
  const file = redactSecrets(source.path);
  const subject = safe(match.subject ?? source.path, span, near, SHOWN.subject);
  const message = safe(match.message, span, near, SHOWN.message);
  const matched = redacted(bounded, secrets).replace(/\s+/g, " ");
  return {
    ruleId: rule.id,
    severity: match.severity ?? rule.severity,
    confidence: match.confidence ?? rule.confidence,
    category: rule.category,
    title: rule.summary,
    message,
    remediation: rule.remedy,
    file,
    ...from,
    endLine: to.line,
    endColumn: to.column,
    subject,
    ...excerpt(span, secrets),
    fingerprint: fingerprintOf(rule.id, file, subject, matched, message),
  };
}
