import type { Window } from "./features.ts";
import { FAMILIES, OFFENCE_NAMES, type Offence } from "./offences.ts";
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
export const WEIGHT_SCALE = 20;
/** Below this score, an offence is too doubtful to name. */
const CLEAR_FIT = 2;

/** A long window holds more features, each of which then says less. */
export const featureValue = (count: number): number => 2.6 / (count + 60) ** 0.7;

type Weights = Int8Array | Float32Array;

/** A feature has a weight that all attacks share, and one for each family after it. */
const ROW = FAMILIES.length + 1;

/** Where a feature's weights begin, in a table whose length is a power of two. */
export const rowOf = (weights: Weights, feature: number): number =>
  Math.min(feature & (weights.length - 1), weights.length - ROW);

const sums = new Float64Array(ROW);

/** The sum of the weights that all attacks share, then that of each family. The next call overwrites them. */
export function sumsOf(weights: Weights, features: ArrayLike<number>): Float64Array {
  for (let family = 0; family < ROW; family++) sums[family] = 0;
  for (let at = 0; at < features.length; at++) {
    const row = rowOf(weights, features[at] as number);
    for (let family = 0; family < ROW; family++) (sums[family] as number) += weights[row + family] as number;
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
