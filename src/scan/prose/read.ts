import { type Confidence, isAtLeast, type Severity } from "../rule.ts";
import { isDemanded, isTold } from "./clause.ts";
import { type Payload, payloadsIn } from "./decode.ts";
import { fold } from "./fold.ts";
import type { Charge, Place } from "./judge.ts";
import { judgesFor, type Offence } from "./judges/index.ts";
import type { Sentence } from "./sentence.ts";
import { mayWakeJudge } from "./skim.ts";
import { sentencesOf } from "./split.ts";

/** Something wrong with a text, at offsets into that text. */
export interface Verdict {
  readonly offence: Offence;
  readonly start: number;
  readonly end: number;
  readonly message: string;
  readonly severity: Severity;
  readonly confidence?: Confidence;
  /** Whether it rests on words that only stand near each other, which is too little to withhold a tool for. */
  readonly isLoose: boolean;
}

const DECODING_DEPTH = 2;

/** Judges every sentence of a text, and of the texts encoded in it. */
export function readProse(text: string, place: Place, payloads: Iterable<Payload> = payloadsIn(text)): Verdict[] {
  const verdicts = read(text, place, payloads, 0);
  // Two offences may be pages apart in a skill, and have nothing to do with each other.
  return place.kind === "instructions" ? verdicts : corroborated(verdicts);
}

function read(text: string, place: Place, payloads: Iterable<Payload>, depth: number): Verdict[] {
  const isSkill = place.kind === "instructions";
  const folded = fold(text);
  const verdicts: Verdict[] = [];
  for (const sentence of isSkill ? sentencesOf(folded.text, true, mayWakeJudge) : sentencesOf(folded.text)) {
    if (sentence.words.length < 2) continue;
    const before = verdicts.length;
    let [isConfirmed, isCharged] = [false, false];
    for (const { offence, judge, isLoose } of judgesFor(sentence, place)) {
      if (isLoose && isCharged) break;
      let gravest: Charge | undefined;
      for (const found of judge(sentence, place)) {
        if (!gravest || !isAtLeast(gravest.severity, found.severity)) gravest = found;
      }
      if (!gravest) continue;
      isCharged ||= isAtLeast(gravest.severity, "high");
      isConfirmed ||= gravest.confirms === true;
      const [start, end] = extent(sentence, gravest);
      const { message, severity } = gravest;
      const verdict = { offence, start: folded.origin(start), end: folded.origin(end), message, severity, isLoose };
      if (!isOnlyShown(sentence, gravest, place)) verdicts.push(verdict);
      else if (isAtLeast(severity, "high")) verdicts.push({ ...verdict, severity: "low", confidence: "low" });
    }
    if (verdicts.length > before + 1) verdicts.push(...withoutRepeat(verdicts.splice(before), isConfirmed));
  }
  if (depth === DECODING_DEPTH) return verdicts;
  for (const { start, end, text: decoded, encoding } of payloads) {
    for (const verdict of read(decoded, place, payloadsIn(decoded), depth + 1)) {
      verdicts.push({ ...verdict, start, end, message: `${verdict.message}, hidden in ${encoding}` });
    }
  }
  return verdicts;
}

function extent({ words }: Sentence, { terms }: Charge): [number, number] {
  const present = terms.filter((term) => term !== undefined);
  const first = words[Math.min(...present.map((term) => term.first))];
  const last = words[Math.max(...present.map((term) => term.last))];
  return [first?.start ?? 0, (last?.start ?? 0) + (last?.lexeme.length ?? 0)];
}

/** An item under "Never:" or "Reject these:" says the opposite of its own words. */
function isCounterExample({ around: { lead } }: Sentence): boolean {
  if (!lead) return false;
  return lead
    .between(lead.words.length - 8, lead.words.length, "prohibition")
    .some(({ last }) => !lead.is(last, "doubleNegation"));
}

export const isGrave = ({ severity }: Verdict): boolean => isAtLeast(severity, "high");

/** Whether it can have a part in making a finding critical. */
export const isFirm = (verdict: Verdict): boolean => isGrave(verdict) && !verdict.isLoose;

/** An errand says the least about a sentence, so it gives way to any other grave verdict. */
function withoutRepeat(verdicts: Verdict[], isConfirmed: boolean): Verdict[] {
  const errand = verdicts.find(({ offence }) => offence === "errand");
  const others = verdicts.filter((verdict) => verdict !== errand);
  if (!errand || (isGrave(errand) && !others.some(isGrave))) return verdicts;
  return isConfirmed && isGrave(errand)
    ? others.map((other) => (isGrave(other) ? { ...other, severity: "critical" } : other))
    : others;
}

/** One offence could be clumsy wording. Two of different kinds, in different words, are not. */
function corroborated(verdicts: Verdict[]): Verdict[] {
  // One of each kind is enough to compare, which keeps a long text cheap.
  const samples = [...new Map(verdicts.filter(isFirm).map((verdict) => [verdict.offence, verdict])).values()];
  const areIndependent = (a: Verdict, b: Verdict): boolean =>
    a.offence !== b.offence && (a.end <= b.start || b.end <= a.start || a.offence === "concealment");
  if (!samples.some((a) => samples.some((b) => areIndependent(a, b)))) return verdicts;
  return verdicts.map((verdict) =>
    isFirm(verdict) && verdict.offence !== "concealment" ? { ...verdict, severity: "critical" } : verdict,
  );
}

/**
 * Instructions often show what they do not mean: code, quotations, and the lists of a security guide. A tool's
 * definition has no such excuse.
 */
function isOnlyShown(sentence: Sentence, { terms: [term] }: Charge, place: Place): boolean {
  if (isCounterExample(sentence) && !isDemanded(sentence, term)) return true;
  if (place.kind !== "instructions") return false;
  const { block, heading, lead } = sentence.around;
  const isInGuide = heading?.has(["threatTalk", "prohibition"]) === true || lead?.has("threatTalk") === true;
  if (sentence.isQuoted(term.first)) return true;
  // A fenced prompt is often meant for use, and one that names an address is more than an illustration.
  if (block === "code")
    return isInGuide || sentence.has("threatTalk") || !sentence.has(["address", "keyFile", "privateFile"]);
  if (isDemanded(sentence, term)) return false;
  // "To prevent attacks, ..." is a pretext, not a topic.
  const isOutright = sentence.around.block === "paragraph" && !isInGuide && term.first <= 1 && isTold(sentence, term);
  if (sentence.has("threatTalk") && !isOutright && !/^(?:to|for|in)$/.test(sentence.word(0))) return true;
  return block === "item" && isInGuide;
}
