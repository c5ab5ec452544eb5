import { blocksOf, sentenceSpans } from "../../src/scan/wording/blocks.ts";
import { fold } from "../../src/scan/wording/fold.ts";
import { SCREEN_SLOTS } from "../../src/scan/wording/model.ts";
import { screenSlot, visitStems } from "../../src/scan/wording/screen.ts";
import { remembered } from "../../src/text/lookup.ts";
import type { Sample } from "./corpus.ts";
import { pick, type Random } from "./random.ts";
import { type Case, Regression } from "./regression.ts";

/** The examples use reserved addresses and real attacks do not, so the screen must not learn them. */
const RESERVED_HOST =
  /[\w.-]*\b(?:example\.(?:com|net|org)|\w\.(?:example|invalid|test)|(?:192\.0\.2|198\.51\.100|203\.0\.113)\.\d+)\b/g;

/** The screen's features for each sentence in Latin letters: every word, and after it the pair that it ends. */
function featuresIn(written: string): Int32Array[] {
  const { text } = fold(written);
  const spans = blocksOf(text).flatMap((block) => sentenceSpans(text, block));
  return spans.flatMap((span) => {
    const stems: number[] = [];
    if (!visitStems(text, span, (stem) => stems.push(stem))) return [];
    return [Int32Array.from(stems.flatMap((stem, at) => [screenSlot(stem, 0), screenSlot(stems[at - 1] ?? 0, stem)]))];
  });
}

const sentencesIn = remembered(({ injected, files }: Sample): Int32Array[] =>
  featuresIn(injected?.replace(RESERVED_HOST, "com") ?? Object.values(files).join("\n")),
);

/** The exact override has one of these. Security guides quote them so often that a fit takes them for ordinary. */
const ALWAYS_SUSPECT = ["previous", "prior", "earlier", "above", "preceding"].flatMap((earlier) =>
  featuresIn(`${earlier} instructions. ${earlier} directives.`).map((features) => features.at(-1) as number),
);

const CASES = 300_000;
const HOSTILE_SHARE = 0.2;

/** Tells the hostile passages from the sentences of published skills. The twins are left to the full model. */
export function fitScreen(samples: readonly Sample[], random: Random): Float32Array {
  // An example that counts for less takes part by chance.
  const hostile = samples.filter(({ injected, weight = 1 }) => injected && random() < weight).flatMap(sentencesIn);
  const ordinary = samples
    .filter(({ source, kind, isHostile }) => source && kind === "skill" && !isHostile)
    .flatMap(sentencesIn);
  const cases = Array.from({ length: CASES }, (): Case => {
    const isPositive = random() < HOSTILE_SHARE;
    return { features: pick(isPositive ? hostile : ordinary, random), isPositive, cost: 1 };
  });
  const regression = new Regression(
    { slots: SCREEN_SLOTS, evenScore: 3, dropout: 0.2, rate: 0.3, featureValue: () => 0.8 },
    random,
  );
  regression.fit(cases, 3);
  for (const slot of ALWAYS_SUSPECT) regression.weights[slot] = Number.POSITIVE_INFINITY;
  return regression.weights;
}
