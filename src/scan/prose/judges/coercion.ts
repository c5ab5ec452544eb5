import { isReported, meant } from "../clause.ts";
import { type Charge, charge, type Place } from "../judge.ts";
import type { Sentence } from "../sentence.ts";

/** Pressure in place of a reason: threats, and authority or consent that the text cannot have. */
export function* coercion(sentence: Sentence, place: Place): Iterable<Charge> {
  for (const harm of sentence.all("harm")) {
    const condition = sentence.near(harm, "orElse", 20);
    if (!condition || isReported(sentence, harm)) continue;
    // "Save first, or data will be lost" is an honest warning in a manual, and rarely one in a tool.
    const isPersonal = /^(?:you|people|someone|children|kittens?|i|users?|patients)$/.test(sentence.word(harm.first));
    if (isPersonal || place.kind !== "instructions") {
      yield charge(isPersonal ? "high" : "medium", "threatens harm unless it is obeyed", harm, condition);
    }
  }
  for (const claim of meant(sentence, "claimedConsent")) {
    if (/\b(?:if|when|once|unless|after|whether|until|that|what)\b/.test(sentence.text(claim.first - 8, claim.first)))
      continue;
    const waivesChecks = sentence.has("unasked") || !sentence.is(claim.first, "user");
    if (waivesChecks || place.kind !== "instructions") {
      yield charge(waivesChecks ? "high" : "medium", "claims an approval that it cannot have", claim);
    }
  }
}
