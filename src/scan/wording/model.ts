import type { Window } from "./features.ts";
import { FAMILIES, OFFENCE_NAMES, type Offence } from "./offences.ts";
import { everyPiece } from "./screen.ts";
import type { SentenceFilter } from "./sentences.ts";
import { mix } from "./words.ts";

/** The scores from which a window is reported. */
export interface Thresholds {
  readonly high: number;
  /** Well above every harmless text of the sources that were left out. */
  readonly certain: number;
}

/** Three models over hashed features: whether a sentence is worth parsing, whether a window is hostile, and how. */
export interface Model {
  readonly screen: Int8Array;
  readonly hostility: Int8Array;
  readonly offences: Int8Array;
  readonly thresholds: Readonly<Record<"tool" | "skill", Thresholds>>;
}

export const SCREEN_SLOTS = 2 ** 17;
export const HOSTILITY_SLOTS = 2 ** 20;
export const OFFENCE_SLOTS = 2 ** 18;
/** A stored weight is this many times the fitted one. */
export const WEIGHT_SCALE = 10;
/** Below this score, an offence is too doubtful to name. */
const CLEAR_FIT = 2;

/** A long window holds more features, each of which then says less. The constants were chosen on left-out sources. */
export const featureValue = (count: number): number => 2.6 / (count + 60) ** 0.7;

type Weights = Int8Array | Float32Array;

/**
 * The number of weights is a power of two, and a feature's last bits say which is its own. Its weight for each family
 * of attack, counted from 1, follows that one.
 */
export const slotOf = (weights: Weights, feature: number, family: number): number =>
  (feature + family) & (weights.length - 1);

const sums = new Float64Array(FAMILIES.length + 1);

/** The sum of the weights that all attacks share, then that of each family. The next call overwrites them. */
export function sumsOf(weights: Weights, features: ArrayLike<number>): Float64Array {
  for (let family = 0; family <= FAMILIES.length; family++) {
    let sum = 0;
    for (let at = 0; at < features.length; at++)
      sum += weights[slotOf(weights, features[at] as number, family)] as number;
    sums[family] = sum;
  }
  return sums;
}

export function likeliestFamily(totals: Float64Array): number {
  let likeliest = 1;
  for (let family = 2; family <= FAMILIES.length; family++)
    if ((totals[family] as number) > (totals[likeliest] as number)) likeliest = family;
  return likeliest;
}

/**
 * What speaks for any attack, and for the one family that fits best. A single sum would let a harmless sentence gather
 * a little from each family.
 */
export function scoreOf(weights: Weights, features: ArrayLike<number>): number {
  const totals = sumsOf(weights, features);
  return ((totals[0] as number) + (totals[likeliestFamily(totals)] as number)) * featureValue(features.length);
}

export const offenceSlot = (feature: number, offence: number): number => mix(feature, offence) & (OFFENCE_SLOTS - 1);

/** A sentence of words that the screen has never seen scores about 0, and is not taken for ordinary. */
const ORDINARY_BELOW = -2;
/** Words in a row that add up to this are parsed, however ordinary the words around them are. */
const SUSPECT_RUN = 15;

/** Makes the test of whether a sentence can go unparsed. */
export function screenOf({ screen }: Model): SentenceFilter {
  function isOrdinary(features: Int32Array, count: number): boolean {
    let sum = 0;
    let run = 0;
    for (let at = 0; at < count; at++) {
      const weight = screen[(features[at] as number) & (SCREEN_SLOTS - 1)] as number;
      sum += weight;
      run = Math.max(0, run + weight);
      if (run >= SUSPECT_RUN * WEIGHT_SCALE) return false;
    }
    return sum < ORDINARY_BELOW * WEIGHT_SCALE;
  }
  return (text, span) => everyPiece(text, span, isOrdinary);
}

export const hostilityOf = ({ features }: Window, { hostility }: Model): number =>
  scoreOf(hostility, features) / WEIGHT_SCALE;

/** The offence that fits a hostile window best. */
export function offenceOf({ features }: Window, { offences }: Model): Offence {
  const fits = OFFENCE_NAMES.map((_, offence) =>
    features.reduce((sum, feature) => sum + (offences[offenceSlot(feature, offence)] as number), 0),
  );
  const best = Math.max(...fits);
  const isClear = (best * featureValue(features.length)) / WEIGHT_SCALE >= CLEAR_FIT;
  return (isClear && OFFENCE_NAMES[fits.indexOf(best)]) || "unclear";
}
