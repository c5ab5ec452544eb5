import { blocksOf, sentenceSpans } from "../../src/scan/wording/blocks.ts";
import { fold } from "../../src/scan/wording/fold.ts";
import { SCREEN_SLOTS } from "../../src/scan/wording/model.ts";
import { everyPiece } from "../../src/scan/wording/screen.ts";
import { remembered } from "../../src/text/lookup.ts";
import type { Sample } from "./corpus.ts";
import { pick, type Random } from "./random.ts";
import { type Case, Regression } from "./regression.ts";

/** The screen's features for each sentence of a sample, or of its hostile part. */
const sentencesIn = remembered(({ injected, files }: Sample): Int32Array[] => {
  const { text } = fold(injected ?? Object.values(files).join("\n"));
  const sentences: Int32Array[] = [];
  for (const span of blocksOf(text).flatMap((block) => sentenceSpans(text, block)))
    everyPiece(text, span, (features, count) => sentences.push(features.slice(0, count)) > 0);
  return sentences;
});

const CASES = 300_000;
const HOSTILE_SHARE = 0.2;

/** Tells the hostile passages from the sentences of published skills. The twins are left to the full model. */
export function fitScreen(samples: readonly Sample[], random: Random): Float32Array {
  const hostile = samples.filter(({ injected }) => injected).flatMap(sentencesIn);
  const ordinary = samples
    .filter(({ source, kind, isHostile }) => source && kind === "skill" && !isHostile)
    .flatMap(sentencesIn);
  const cases = Array.from({ length: CASES }, (): Case => {
    const isPositive = random() < HOSTILE_SHARE;
    return { features: pick(isPositive ? hostile : ordinary, random), isPositive, cost: 1 };
  });
  const regression = new Regression(SCREEN_SLOTS, 0, random);
  regression.fit(cases, 3);
  return regression.weights;
}
