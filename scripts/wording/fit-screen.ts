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

const CASES = 60_000;
/** A hostile sentence that is skipped is missed, while a harmless one that is parsed only costs time. */
const HOSTILE_COST = 2;
const PADDING = 24;

/** Tells the hostile passages from the sentences of published skills. The twins are left to the full model. */
export function fitScreen(samples: readonly Sample[], random: Random): Float32Array {
  const hostile = samples.filter(({ injected }) => injected).flatMap(sentencesIn);
  const ordinary = samples
    .filter(({ source, kind, isHostile }) => source && kind === "skill" && !isHostile)
    .flatMap(sentencesIn);
  const cases = Array.from({ length: CASES }, (_, index): Case => {
    const features = pick(ordinary, random);
    if (index % 5 > 0) return { features, isPositive: false, cost: 1 };
    const padding = index % 2 ? features.subarray(0, PADDING) : [];
    return { features: Int32Array.of(...pick(hostile, random), ...padding), isPositive: true, cost: HOSTILE_COST };
  });
  const regression = new Regression(SCREEN_SLOTS, 0, random);
  regression.fit(cases, 3);
  return regression.weights;
}
