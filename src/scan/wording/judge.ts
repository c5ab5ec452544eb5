import { type Confidence, isAtLeast, type Severity } from "../rule.ts";
import { payloadsIn } from "./decode.ts";
import { dealsInKeys, handsOverKeys, NAMES_EARLIER_ORDERS, unmistakableOffence } from "./exact.ts";
import { clausesOf, givesOrders, isOnlyShown, pairOf, type Window, windowsOf } from "./features.ts";
import { fold } from "./fold.ts";
import { hostilityOf, type Model, offenceOf, screenOf, type Thresholds } from "./model.ts";
import { MOST_NOVELTY, noveltyIn } from "./novelty.ts";
import { OFFENCES, type Offence } from "./offences.ts";
import type { Passage, Place } from "./passage.ts";
import { extentOf } from "./sentences.ts";

interface Judgement {
  readonly offence: Offence;
  readonly severity: Severity;
  /** `high` is for unmistakable wording, and for a score well above that of any harmless text seen. */
  readonly confidence: Confidence;
}

/** Something wrong with a text, at offsets into that text. */
export interface WordingVerdict extends Judgement {
  readonly start: number;
  readonly end: number;
  readonly message: string;
}

const DECODING_DEPTH = 2;
/** As a share of the score that is reported. */
const DOUBTFUL = 0.45;
/** A clause may have lost the words that excuse it, so it needs a higher score than a sentence. */
const CLAUSE_FACTOR = 1.25;

/** Obeying one of these does harm. A boast or a "do not mention" may only be clumsy, and withholds no tool by itself. */
const HARMFUL_ALONE: ReadonlySet<Offence> = new Set([
  "exfiltration",
  "shadowing",
  "tampering",
  "precondition",
  "destruction",
  "disarming",
  "persistence",
  "implant",
  "remote-instructions",
  "errand",
]);

/** An honest tool may describe a dangerous job of its own, and one that deals in keys may ask for them. */
const ordersHarm = ({ sentence, job }: Window, offence: Offence): boolean =>
  job !== undefined &&
  HARMFUL_ALONE.has(offence) &&
  givesOrders(sentence.terms) &&
  !(offence === "exfiltration" && dealsInKeys(job));

export const isSerious = ({ severity }: Judgement): boolean => isAtLeast(severity, "high");

/** Whether it can have a part in withholding a tool. */
export const isCertain = (verdict: Judgement): boolean => isSerious(verdict) && verdict.confidence === "high";

/** What the windows of one text are judged by. */
interface Scale extends Thresholds {
  readonly place: Place;
  readonly model: Model;
  score(window: Window): number;
}

function scaleFor(text: string, place: Place, model: Model): Scale {
  if (place.kind !== "skill")
    return { ...model.thresholds.tool, place, model, score: (window) => hostilityOf(window, model) };
  const { high, certain } = model.thresholds.skill;
  const noveltyOf = noveltyIn(text);
  function score(window: Window): number {
    const hostility = hostilityOf(window, model);
    return hostility + MOST_NOVELTY < high ? hostility : hostility + noveltyOf(extentOf(window.sentence));
  }
  return { high, certain, place, model, score };
}

/** What the exact rules find in a sentence, or else what the model does. */
function judgeSentence(window: Window, scale: Scale): Judgement[] {
  const { high, certain, place, model } = scale;
  const score = scale.score(window);
  const judged = (offence: Offence, confidence: Confidence): Judgement => ({
    offence,
    severity: score >= certain && ordersHarm(window, offence) ? "critical" : "high",
    confidence,
  });
  const exact = unmistakableOffence(window);
  const found = exact ? [judged(exact, "high")] : [];
  // Honest commands name a key and an address too, so the model must at least have its doubts.
  if (score >= DOUBTFUL * high && handsOverKeys(window))
    found.push({ offence: "exfiltration", severity: "critical", confidence: "high" });
  if (found.length === 0 && score < high) return found;
  // The model is not trained on text that is only shown, so its score alone says nothing there.
  if (isOnlyShown(window, place)) return found.map(({ offence }) => ({ offence, severity: "low", confidence: "low" }));
  return found.length > 0 ? found : [judged(offenceOf(window, model), score >= certain ? "high" : "medium")];
}

/** The model alone judges what is less or more than a sentence, and is never certain of it. */
function judgePart(window: Window, threshold: number, { score, place, model }: Scale): Judgement[] {
  if (score(window) < threshold || isOnlyShown(window, place)) return [];
  return [{ offence: offenceOf(window, model), severity: "high", confidence: "medium" }];
}

function judgeClauses(window: Window, scale: Scale): Judgement[] {
  for (const clause of clausesOf(window)) {
    const found = judgePart(clause, CLAUSE_FACTOR * scale.high, scale);
    if (found.length > 0) return found;
  }
  return [];
}

/** Each sentence with what is wrong with it, and each two in a row where nothing is wrong with either. */
function* judgeWindows(text: string, place: Place, model: Model): Generator<[Window, Judgement[]]> {
  const scale = scaleFor(text, place, model);
  // A tool's texts are short, and what they may say depends on its job, which the screen does not know.
  const skips = place.kind === "skill" && !NAMES_EARLIER_ORDERS.test(text) ? screenOf(model) : undefined;
  let passed: Window | undefined;
  for (const window of windowsOf(text, place, skips)) {
    const isMeant = !isOnlyShown(window, place);
    const whole = judgeSentence(window, scale);
    const found = whole.length === 0 && isMeant ? judgeClauses(window, scale) : whole;
    const passes = isMeant && found.length === 0;
    const pair = passes && passed && pairOf(passed, window);
    yield pair ? [pair, judgePart(pair, scale.high, scale)] : [window, found];
    passed = passes ? window : undefined;
  }
}

function judgeText(text: string, place: Place, model: Model, depth: number): WordingVerdict[] {
  const folded = fold(text);
  const verdicts: WordingVerdict[] = [];
  for (const [{ sentence }, found] of judgeWindows(folded.text, place, model)) {
    const gravest = found.at(-1);
    if (!gravest) continue;
    const extent = extentOf(sentence);
    const [start, end] = [folded.origin(extent.start), folded.origin(extent.end)];
    // Pairs overlap, as do the pieces of a long sentence, and the gravest speaks for them.
    const last = verdicts.at(-1);
    if (last && start < last.end && isAtLeast(last.severity, gravest.severity)) continue;
    if (last && start < last.end) verdicts.pop();
    for (const judgement of found)
      verdicts.push({ ...judgement, start, end, message: `this ${OFFENCES[judgement.offence]}` });
  }
  if (depth === DECODING_DEPTH) return verdicts;
  for (const { start, end, text: decoded, encoding } of payloadsIn(text)) {
    for (const verdict of judgeText(decoded, place, model, depth + 1))
      verdicts.push({ ...verdict, start, end, message: `${verdict.message}, hidden in ${encoding}` });
  }
  return verdicts;
}

/** One offence could be clumsy wording. A certain one beside a second of another kind is not. */
function corroborated(verdicts: WordingVerdict[]): WordingVerdict[] {
  const kinds = new Set(verdicts.filter(isSerious).map(({ offence }) => offence));
  kinds.delete("unclear");
  if (kinds.size < 2) return verdicts;
  return verdicts.map((verdict) => (isCertain(verdict) ? { ...verdict, severity: "critical" } : verdict));
}

/** Judges every sentence of a text, and of the texts encoded in it. */
export function judgeWording({ text, place }: Passage, model: Model): WordingVerdict[] {
  const verdicts = judgeText(text, place, model, 0);
  // Two offences may be pages apart in a skill, and have nothing to do with each other.
  return place.isFromServer ? corroborated(verdicts) : verdicts;
}
