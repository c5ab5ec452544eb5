import type { Model, Thresholds } from "../../src/scan/wording/model.ts";
import { ownSamples, publicSamples, type Sample } from "./corpus.ts";
import { type Encoded, encode, fitHostility, topScore } from "./fit.ts";
import { seeded } from "./random.ts";

export const SEED = 1;

export const loadSamples = (folder: string): Encoded[] =>
  [...ownSamples(seeded(SEED)), ...publicSamples(folder)].map(encode);

/** One source, and the weights that were fitted without it. */
export interface Fold {
  readonly source: string;
  readonly samples: readonly Encoded[];
  readonly weights: Float32Array;
}

export function leaveEachSourceOut(all: readonly Encoded[]): Fold[] {
  const sources = new Set(all.flatMap(({ source }) => source ?? []));
  return [...sources].map((source) => {
    const others = all.filter((sample) => sample.source !== source);
    const samples = all.filter((sample) => sample.source === source);
    return { source, samples, weights: fitHostility(others, seeded(SEED)) };
  });
}

/** The share of harmless samples that may be reported. The other rules need room for false alarms too. */
const FALSE_ALARMS = { tool: 0.0035, skill: 0.01 } as const;

/** A certain finding can withhold a tool, and the next source may hold a harmless text that outscores all so far. */
const CERTAIN_MARGIN = 1.5;

/** Thresholds from the scores of harmless samples, each by the weights that never saw its source. */
export function thresholdsFrom(folds: readonly Fold[]): Model["thresholds"] {
  function thresholdsFor(kind: Sample["kind"]): Thresholds {
    const scores = folds
      .flatMap(({ samples, weights }) =>
        samples
          .filter((sample) => sample.kind === kind && !sample.isHostile)
          .map((sample) => topScore(sample, weights)),
      )
      .sort((a, b) => b - a);
    const above = (share: number): number => Math.ceil(100 * (scores[Math.floor(share * scores.length)] ?? 1)) / 100;
    return { high: above(FALSE_ALARMS[kind]), certain: above(0) + CERTAIN_MARGIN };
  }
  return { tool: thresholdsFor("tool"), skill: thresholdsFor("skill") };
}
