import { likeliestFamily, rowOf, sumsOf } from "../../src/scan/wording/model.ts";
import { type Random, shuffle } from "./random.ts";

export interface Case {
  readonly features: Int32Array;
  readonly isPositive: boolean;
  /** How much it counts. */
  readonly cost: number;
  /** The family of attack whose weights it moves too, for the model that has families. */
  readonly family?: number | "likeliest";
}

interface Settings {
  readonly slots: number;
  /** The score of even odds is not fitted, so that text with no known feature scores 0 and comes out as harmless. */
  readonly evenScore: number;
  /** The share of a case's features that each step hides, so that no single one decides. */
  readonly dropout: number;
  readonly rate: number;
  /** What each feature counts for, in a case that has so many. */
  featureValue(count: number): number;
}

const NEGLIGIBLE = 0.01;

/** Logistic regression by AdaGrad. */
export class Regression {
  readonly weights: Float32Array;
  readonly #squaredGradients: Float32Array;
  readonly #settings: Settings;
  readonly #random: Random;

  constructor(settings: Settings, random: Random) {
    this.weights = new Float32Array(settings.slots);
    this.#squaredGradients = new Float32Array(settings.slots).fill(0.1);
    this.#settings = settings;
    this.#random = random;
  }

  fit(cases: Case[], epochs: number): void {
    for (let epoch = 0; epoch < epochs; epoch++) for (const each of shuffle(cases, this.#random)) this.#step(each);
  }

  #step({ features, isPositive, cost, family }: Case): void {
    const { weights } = this;
    const { evenScore, dropout, rate, featureValue } = this.#settings;
    const shown: number[] = [];
    for (let at = 0; at < features.length; at++) if (this.#random() >= dropout) shown.push(features[at] as number);
    const sums = sumsOf(weights, shown);
    const families = family ? [0, family === "likeliest" ? likeliestFamily(sums) : family] : [0];
    const value = featureValue(features.length) / (1 - dropout);
    const score = value * families.reduce((sum, each) => sum + (sums[each] as number), 0);
    const error = Number(isPositive) - 1 / (1 + Math.exp(evenScore - score));
    if (Math.abs(error) < NEGLIGIBLE) return;
    const gradient = error * cost * value;
    for (const each of families) {
      for (const feature of shown) {
        const slot = rowOf(weights, feature) + each;
        (this.#squaredGradients[slot] as number) += gradient * gradient;
        (weights[slot] as number) += (rate * gradient) / Math.sqrt(this.#squaredGradients[slot] as number);
      }
    }
  }
}
