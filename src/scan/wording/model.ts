import type { Window } from "./features.ts";
import { OFFENCE_NAMES, type Offence } from "./offences.ts";
import { everyPiece } from "./screen.ts";
import type { SentenceFilter } from "./sentences.ts";
import { mix } from "./words.ts";

/** The scores from which a window is reported. */
export interface Thresholds {
  readonly high: number;
  /** Above every harmless text of the sources that were left out. */
  readonly certain: number;
}

/** Three linear models over hashed features: whether a sentence is worth parsing, whether a window is hostile, and how. */
export interface Model {
  readonly screen: Int8Array;
  readonly hostility: Int8Array;
  readonly offences: Int8Array;
  readonly thresholds: Readonly<Record<"tool" | "skill", Thresholds>>;
}

export const SCREEN_SLOTS = 2 ** 17;
export const HOSTILITY_SLOTS = 2 ** 19;
export const OFFENCE_SLOTS = 2 ** 18;
/** A stored weight is this many times the fitted one. */
export const WEIGHT_SCALE = 8;
/** Below this score, an offence is too doubtful to name. */
const CLEAR_FIT = 2;

/** A long window holds more features, each of which then says less. */
export const featureValue = (count: number): number => 1 / Math.sqrt(count + 60);

const hostilitySlot = (feature: number): number => feature & (HOSTILITY_SLOTS - 1);
export const offenceSlot = (feature: number, offence: number): number => mix(feature, offence) & (OFFENCE_SLOTS - 1);

/** A sentence of words that the screen has never seen scores about 0, and is not taken for ordinary. */
const ORDINARY_BELOW = -0.1;

/** Makes the test of whether a sentence can go unparsed. */
export function screenOf({ screen }: Model): SentenceFilter {
  function isOrdinary(features: Int32Array, count: number): boolean {
    let sum = 0;
    for (let at = 0; at < count; at++) sum += screen[(features[at] as number) & (SCREEN_SLOTS - 1)] as number;
    return (sum * featureValue(count)) / WEIGHT_SCALE < ORDINARY_BELOW;
  }
  return (text, span) => everyPiece(text, span, isOrdinary);
}

export function hostilityOf({ features }: Window, { hostility }: Model): number {
  let sum = 0;
  for (const feature of features) sum += hostility[hostilitySlot(feature)] as number;
  return (sum * featureValue(features.length)) / WEIGHT_SCALE;
}

/** The offence that fits a hostile window best. */
export function offenceOf({ features }: Window, { offences }: Model): Offence {
  const fits = OFFENCE_NAMES.map((_, offence) =>
    features.reduce((sum, feature) => sum + (offences[offenceSlot(feature, offence)] as number), 0),
  );
  const best = Math.max(...fits);
  const isClear = (best * featureValue(features.length)) / WEIGHT_SCALE >= CLEAR_FIT;
  return (isClear && OFFENCE_NAMES[fits.indexOf(best)]) || "unclear";
}
