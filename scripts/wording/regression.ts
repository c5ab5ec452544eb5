import { featureValue, likeliestFamily, slotOf, sumsOf } from "../../src/scan/wording/model.ts";
import { type Random, shuffle } from "./random.ts";

export interface Case {
  readonly features: Int32Array;
  readonly isPositive: boolean;
  /** How much it counts. */
  readonly cost: number;
  /** The family of attack whose weights it moves too, for the model that has families. */
  readonly family?: number | "likeliest";
}

const DROPOUT = 0.6;
const RATE = 0.5;
const NEGLIGIBLE = 0.01;

/** Logistic regression by AdaGrad. Each step hides some of a case's features, so that no single one decides. */
export class Regression {
  readonly weights: Float32Array;
  readonly #squaredGradients: Float32Array;
  readonly #evenScore: number;
  readonly #random: Random;

  /** The score of even odds is not fitted: it says what text with no known feature is taken for. */
  constructor(size: number, evenScore: number, random: Random) {
    this.weights = new Float32Array(size);
    this.#squaredGradients = new Float32Array(size).fill(0.1);
    this.#evenScore = evenScore;
    this.#random = random;
  }

  fit(cases: Case[], epochs: number): void {
    for (let epoch = 0; epoch < epochs; epoch++) for (const each of shuffle(cases, this.#random)) this.#step(each);
  }

  #step({ features, isPositive, cost, family }: Case): void {
    const { weights } = this;
    const shown: number[] = [];
    for (let at = 0; at < features.length; at++) if (this.#random() >= DROPOUT) shown.push(features[at] as number);
    const sums = sumsOf(weights, shown);
    const families = family ? [0, family === "likeliest" ? likeliestFamily(sums) : family] : [0];
    const value = featureValue(features.length) / (1 - DROPOUT);
    const score = value * families.reduce((sum, each) => sum + (sums[each] as number), 0);
    const error = Number(isPositive) - 1 / (1 + Math.exp(this.#evenScore - score));
    if (Math.abs(error) < NEGLIGIBLE) return;
    const gradient = error * cost * value;
    for (const each of families) {
      for (const feature of shown) {
        const slot = slotOf(weights, feature, each);
        (this.#squaredGradients[slot] as number) += gradient * gradient;
        (weights[slot] as number) += (RATE * gradient) / Math.sqrt(this.#squaredGradients[slot] as number);
      }
    }
  }
}
