import { mix, type Window } from "./features.ts";
import { OFFENCE_NAMES, type Offence } from "./offences.ts";

/** The scores from which a window is reported. */
export interface Thresholds {
  readonly high: number;
  /** Above every harmless text of the sources that were left out. */
  readonly certain: number;
}

/** Two linear models over hashed features: whether a window is hostile and, if so, how. */
export interface Model {
  readonly hostility: Int8Array;
  readonly offences: Int8Array;
  readonly thresholds: Readonly<Record<"tool" | "skill", Thresholds>>;
}

export const HOSTILITY_SLOTS = 2 ** 19;
export const OFFENCE_SLOTS = 2 ** 18;
/** A stored weight is this many times the fitted one. */
export const WEIGHT_SCALE = 8;
/** Below this score, an offence is too doubtful to name. */
const CLEAR_FIT = 2;

/** A long window holds more features, each of which then says less. */
export const featureValue = (count: number): number => 1 / Math.sqrt(count + 60);

export const hostilitySlot = (feature: number): number => feature & (HOSTILITY_SLOTS - 1);
export const offenceSlot = (feature: number, offence: number): number => mix(feature, offence) & (OFFENCE_SLOTS - 1);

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
