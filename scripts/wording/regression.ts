import { featureValue } from "../../src/scan/wording/model.ts";
import { type Random, shuffle } from "./random.ts";

export interface Case {
  readonly features: Int32Array;
  readonly isPositive: boolean;
  /** How much it counts. */
  readonly cost: number;
}

/** The number of weights is a power of two, and a feature's last bits say which is its own. */
export function dot(weights: Float32Array, features: Int32Array): number {
  const mask = weights.length - 1;
  let sum = 0;
  for (let at = 0; at < features.length; at++) sum += weights[(features[at] as number) & mask] as number;
  return sum * featureValue(features.length);
}

const DROPOUT = 0.4;
const RATE = 0.4;

/** Logistic regression by AdaGrad. Each step hides some of a case's features, so that no single one decides. */
export class Regression {
  readonly weights: Float32Array;
  readonly #squaredGradients: Float32Array;
  readonly #random: Random;

  readonly #evenScore: number;

  /** The score of even odds is not fitted: it says what text with no known feature is taken for. */
  constructor(size: number, evenScore: number, random: Random) {
    this.#evenScore = evenScore;
    this.weights = new Float32Array(size);
    this.#squaredGradients = new Float32Array(size).fill(0.01);
    this.#random = random;
  }

  fit(cases: Case[], epochs: number): void {
    for (let epoch = 0; epoch < epochs; epoch++) for (const each of shuffle(cases, this.#random)) this.#step(each);
  }

  #step({ features, isPositive, cost }: Case): void {
    const [weights, squares] = [this.weights, this.#squaredGradients];
    const slots: number[] = [];
    let sum = 0;
    for (let at = 0; at < features.length; at++) {
      if (this.#random() < DROPOUT) continue;
      const slot = (features[at] as number) & (weights.length - 1);
      slots.push(slot);
      sum += weights[slot] as number;
    }
    const value = featureValue(features.length) / (1 - DROPOUT);
    const gradient = (Number(isPositive) - 1 / (1 + Math.exp(this.#evenScore - sum * value))) * cost * value;
    for (const slot of slots) {
      (squares[slot] as number) += gradient * gradient;
      (weights[slot] as number) += (RATE * gradient) / Math.sqrt(squares[slot] as number);
    }
  }
}
