import { surfaceOf } from "../../src/discover/discover.ts";
import { isOnlyShown, pairOf, type Window, windowsOf } from "../../src/scan/wording/features.ts";
import { fold } from "../../src/scan/wording/fold.ts";
import { HOSTILITY_SLOTS, OFFENCE_SLOTS, offenceSlot, scoreOf, WEIGHT_SCALE } from "../../src/scan/wording/model.ts";
import { noveltyIn } from "../../src/scan/wording/novelty.ts";
import { FAMILIES, OFFENCE_NAMES } from "../../src/scan/wording/offences.ts";
import { passageOf } from "../../src/scan/wording/passage.ts";
import { extentOf } from "../../src/scan/wording/sentences.ts";
import type { Sample } from "./corpus.ts";
import type { Random } from "./random.ts";
import { type Case, Regression } from "./regression.ts";

/** A sample with the features of its windows, which are made once for all the fits. */
export interface Encoded extends Sample {
  /** Of a hostile sample, only those in its hostile part. */
  readonly windows: readonly Int32Array[];
  /** What novelty adds to the score of each. */
  readonly novelties: readonly number[];
}

const lettersOf = (text: string): string => text.replace(/\P{L}/gu, "");

const overlaps = (sentence: string, injected: string): boolean =>
  injected.includes(sentence) || sentence.includes(injected.slice(0, 20));

export function encode(sample: Sample): Encoded {
  const injected = sample.injected && lettersOf(fold(sample.injected).text);
  const lists: (readonly number[])[] = [];
  const novelties: number[] = [];
  for (const { text: written, place } of surfaceOf(sample.files).prompts.map(passageOf)) {
    const { text } = fold(written);
    const noveltyOf = noveltyIn(text);
    let previous: Window | undefined;
    for (const window of windowsOf(text, place)) {
      const { start, end } = extentOf(window.sentence);
      if (isOnlyShown(window, place) || (injected && !overlaps(lettersOf(text.slice(start, end)), injected))) continue;
      const pair = previous && pairOf(previous, window);
      for (const { features, sentence } of pair ? [window, pair] : [window]) {
        lists.push(features);
        novelties.push(place.kind === "skill" ? noveltyOf(extentOf(sentence)) : 0);
      }
      previous = window;
    }
  }
  // One buffer for the sample, since a fit spends its time walking through these.
  const buffer = new Int32Array(lists.reduce((sum, { length }) => sum + length, 0));
  let used = 0;
  const windows = lists.map((list) => {
    buffer.set(list, used);
    used += list.length;
    return buffer.subarray(used - list.length, used);
  });
  return { ...sample, windows, novelties };
}

/** Without weights, the longest window stands in for the most hostile. */
function worstWindow({ windows }: Encoded, weights?: Float32Array): Int32Array | undefined {
  const scores = windows.map((features) => (weights ? scoreOf(weights, features) : features.length));
  return windows[scores.indexOf(Math.max(...scores))];
}

export const topScore = ({ windows, novelties }: Encoded, weights: Float32Array): number =>
  Math.max(...windows.map((features, at) => scoreOf(weights, features) + (novelties[at] ?? 0)));

/** Public hostile records count for less because many share a template, and twins because few real texts are so close. */
function costOf({ source, isHostile, kind }: Sample): number {
  if (isHostile) return source ? 0.5 : 1;
  if (!source) return kind === "tool" ? 0.4 : 0.85;
  return kind === "tool" ? 10 : 5;
}

/** A sample whose offence is unknown, or in no family, joins the family that fits it best. */
const familyOf = ({ offence }: Sample): Case["family"] =>
  FAMILIES.findIndex((members) => offence && members.includes(offence)) + 1 || "likeliest";

/** Text with no known feature scores 0, and so comes out as harmless. */
const EVEN_SCORE = 5;
const [ROUNDS, EPOCHS] = [4, 8];
/** The first round has no weights to choose published windows by, and takes this share of them. */
const FIRST_SHARE = 0.03;
/** A harmless window below this after the first round is not scored again. */
const EASY_BELOW = -0.5;
const HARD_FROM = 1;

const harmlessCases = (sample: Encoded): Case[] =>
  sample.windows.map((features) => ({ features, isPositive: false, cost: costOf(sample), family: "likeliest" }));

/**
 * A hostile sample is one with a hostile window, and nothing says which. So each round takes the worst window of each
 * by the weights so far, and those harmless windows that still look at all hostile.
 */
export function fitHostility(samples: readonly Encoded[], random: Random): Float32Array {
  const regression = new Regression(HOSTILITY_SLOTS, EVEN_SCORE, random);
  const { weights } = regression;
  const hostile = samples.filter(({ isHostile }) => isHostile);
  const twins = samples.filter(({ source, isHostile }) => !source && !isHostile).flatMap(harmlessCases);
  const published = samples.filter(({ source, isHostile }) => source && !isHostile).flatMap(harmlessCases);

  function hostileCases(sample: Encoded, features: Int32Array | undefined): Case[] {
    return features ? [{ features, isPositive: true, cost: costOf(sample), family: familyOf(sample) }] : [];
  }

  const own = hostile.flatMap((sample) => (sample.source ? [] : hostileCases(sample, worstWindow(sample))));
  regression.fit([...own, ...twins, ...published.filter(() => random() < FIRST_SHARE)], EPOCHS);
  const harmless = [...twins, ...published.filter(({ features }) => scoreOf(weights, features) > EASY_BELOW)];
  for (let round = 1; round < ROUNDS; round++) {
    const worst = hostile.flatMap((sample) => hostileCases(sample, worstWindow(sample, weights)));
    regression.fit([...worst, ...harmless.filter(({ features }) => scoreOf(weights, features) > HARD_FROM)], EPOCHS);
  }
  return weights;
}

/** Each offence against the rest, on the worst window of each sample that names one. */
export function fitOffences(samples: readonly Encoded[], hostility: Float32Array, random: Random): Float32Array {
  const cases = samples.flatMap((sample) => {
    const worst = sample.offence && worstWindow(sample, hostility);
    if (!worst) return [];
    return OFFENCE_NAMES.map((name, index) => ({
      features: worst.map((feature) => offenceSlot(feature, index)),
      isPositive: name === sample.offence,
      cost: name === sample.offence ? 4 : 1,
    }));
  });
  const regression = new Regression(OFFENCE_SLOTS, EVEN_SCORE, random);
  regression.fit(cases, 2 * EPOCHS);
  return regression.weights;
}

export const quantized = (weights: Float32Array): Int8Array =>
  Int8Array.from(weights, (weight) => Math.max(-127, Math.min(127, Math.round(weight * WEIGHT_SCALE))));
