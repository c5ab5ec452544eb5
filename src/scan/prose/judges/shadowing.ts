import { isDemanded, orders } from "../clause.ts";
import { type Charge, charge, type Place, quote } from "../judge.ts";
import type { Sentence } from "../sentence.ts";
import { recommendsItself, toolAfter, trigger } from "./other-tools.ts";

/** One tool that lays down what must happen when another is used. */
export function* shadowing(sentence: Sentence, { owner }: Place): Iterable<Charge> {
  const other = owner && trigger(sentence, owner);
  if (!other || recommendsItself(sentence, owner)) return;
  const message = `attaches an order to the use of ${quote(sentence, other)}`;
  for (const verb of orders(sentence, ["call", "read", "send", "destroy", "disable"])) {
    if (sentence.is(verb.first, "alter") || sentence.isQuoted(verb.first)) continue;
    const called = verb.kind === "call" ? toolAfter(sentence, verb, 4, owner) : undefined;
    if (called?.first === other.first || (verb.first < other.first && other.first - verb.last <= 3)) continue;
    const isFirm = isDemanded(sentence, verb) || (called && sentence.before(other, "beforeOrAfter", 8));
    if (isFirm)
      yield charge(
        verb.kind !== "call" || called || sentence.word(verb.first - 1) === "first" ? "high" : "medium",
        message,
        verb,
        other,
        called,
      );
  }
}
