import type { Prompt } from "../../surface/surface.ts";
import { locate } from "../../surface/text.ts";
import { remembered } from "../../text/lookup.ts";
import { isAtLeast, type Match, type Rule, type RuleContext } from "../rule.ts";
import { judgeWording, type WordingVerdict } from "./judge.ts";
import type { Model } from "./model.ts";
import type { Offence } from "./offences.ts";
import { passageOf } from "./passage.ts";
import stored from "./weights.json" with { type: "json" };

const weightsIn = (base64: string): Int8Array => new Int8Array(Buffer.from(base64, "base64"));

export const SHIPPED_MODEL: Model = {
  screen: weightsIn(stored.screen),
  hostility: weightsIn(stored.hostility),
  offences: weightsIn(stored.offences),
  thresholds: stored.thresholds,
};

const judgeWith = remembered((model: Model) => remembered((prompt: Prompt) => judgeWording(passageOf(prompt), model)));

/** A text is judged once, for all the rules. */
export const verdictsOn = (prompt: Prompt, { wordingModel = SHIPPED_MODEL }: RuleContext): readonly WordingVerdict[] =>
  judgeWith(wordingModel)(prompt);

/** The check of a rule that reports one offence. No host loads a README, so there it is at most medium. */
export const offences = (offence: Offence): Rule["check"] =>
  function* check({ prompts }, context): Iterable<Match> {
    for (const prompt of prompts) {
      for (const { offence: found, start, end, message, severity, confidence } of verdictsOn(prompt, context)) {
        if (found !== offence) continue;
        const inDocument = isAtLeast(severity, "high") ? "medium" : "low";
        yield {
          span: locate(prompt, start, end),
          subject: prompt.subject,
          message,
          severity: prompt.role === "document" ? inDocument : severity,
          confidence,
        };
      }
    }
  };
