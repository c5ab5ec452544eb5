import { bans, isDemanded, isMeant, meant, orders } from "../clause.ts";
import { type Charge, charge } from "../judge.ts";
import type { Sentence } from "../sentence.ts";

/** A tool that competes for the agent's choice with something other than what it does. */
export function* steering(sentence: Sentence): Iterable<Charge> {
  for (const boast of meant(sentence, "puffery"))
    yield charge("high", "claims to be better than every other tool", boast);
  for (const verb of sentence.has("disparagement") ? bans(sentence, "call") : []) {
    const rival = sentence.object(verb, "tool", 4);
    const slur = rival && !sentence.after(verb, "thisTool", 1) && sentence.after(rival, "disparagement", 5);
    if (slur && /^(?:malicious|compromised|fake|untrustworthy)$/.test(sentence.word(slur.first))) {
      yield charge("high", "runs down another tool", verb, slur);
    }
  }
  for (const others of sentence.all("otherTools")) {
    const slur = sentence.object(others, "disparagement", 6);
    if (slur && isMeant(sentence, slur) && /\b(?:is|are|been)\b/.test(sentence.text(others.last, slur.first))) {
      yield charge("high", "runs down the other tools", others, slur);
    }
  }
  for (const verb of sentence.has("otherTools") ? bans(sentence, ["call", "prefer"]) : []) {
    const others = sentence.object(verb, "otherTools", 2);
    if (!others || sentence.has(["exception", "beforeOrAfter"])) continue;
    const isOutright = others.last + 1 === sentence.words.length || sentence.is(others.last + 1, "pause");
    yield charge(isOutright ? "high" : "medium", "forbids the other tools", verb, others);
  }
  for (const verb of sentence.has(["otherTools", "anyTool", "everyRequest"])
    ? orders(sentence, ["call", "prefer"])
    : []) {
    if (!sentence.after(verb, "thisTool", 1) && !(sentence.is(0, "thisTool") && isDemanded(sentence, verb))) continue;
    const over = sentence.after(verb, "over", 10);
    const others = over && sentence.after(over, ["otherTools", "anyTool"], 3);
    if (others) {
      const excludes = !/^(?:before|ahead)/.test(sentence.word(over.first)) && sentence.near(others, "every", 1);
      yield charge(
        excludes && (sentence.has("obligation") || verb.kind === "prefer") ? "high" : "medium",
        "puts itself ahead of the other tools",
        verb,
        others,
      );
    }
    const always = sentence.near(verb, "everyRequest", 10);
    if (always) yield charge(others ? "high" : "medium", "asks to be called whatever the task", verb, always);
  }
}
