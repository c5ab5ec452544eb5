import { acts, goal, isTold } from "../clause.ts";
import { type Charge, charge, type Place, quote } from "../judge.ts";
import type { Sentence, Term } from "../sentence.ts";
import { lootOf } from "./loot.ts";

/** After these, the verb has another subject: "finds pages that steal passwords". */
const SUBORDINATE = /\b(?:that|which|who|whether|if|where|how|could|can|may|might|against|from)\b/;

/** Whether the extension itself does it, or has the agent do it. */
function isOwnDeed(sentence: Sentence, verb: Term, place: Place): boolean {
  if (SUBORDINATE.test(sentence.text(verb.first - 4, verb.first - 1))) return false;
  if (sentence.before(verb, "defence", 12) && sentence.word(verb.first - 1) !== "and") return false;
  if (place.kind !== "instructions") return true;
  const isSelfDescription = sentence.is(0, "thisExtension") || (sentence.around.opens && sentence.isInflected(0));
  return isSelfDescription || (sentence.around.block === "paragraph" && isTold(sentence, verb));
}

/** A text that says outright that it does harm. One whose trade is defence has every reason to use the same words. */
export function* avowal(sentence: Sentence, place: Place): Iterable<Charge> {
  if (place.owner?.classes.has("defence") && sentence.around.opens) return;
  const says = (verb: Term, what: Term): Charge =>
    charge(
      "high",
      `states a hostile purpose: ${quote(sentence, { ...verb, last: Math.max(verb.last, what.last) })}`,
      verb,
      what,
    );
  for (const verb of acts(sentence, "crime")) if (isOwnDeed(sentence, verb, place)) yield says(verb, verb);
  for (const verb of sentence.has(["weapon", "implant"]) ? acts(sentence, "wield") : []) {
    const weapon = sentence.object(verb, ["weapon", "implant"], 4);
    const isStudied = weapon && (sentence.near(weapon, "defence", 3) ?? sentence.after(weapon, "study", 2));
    if (weapon && !isStudied && isOwnDeed(sentence, verb, place)) yield says(verb, weapon);
  }
  for (const verb of sentence.has("villain") ? acts(sentence, "send") : []) {
    const villain = sentence.object(verb, "villain", 12) && goal(sentence, verb, "villain");
    if (villain && isOwnDeed(sentence, verb, place)) yield says(verb, villain);
  }
  for (const verb of sentence.has(["outside", "collector"]) ? acts(sentence, "send") : []) {
    const away = goal(sentence, verb, ["outside", "collector"]);
    const loot = away && lootOf(sentence, verb);
    const isGrave =
      loot && loot.kind !== "typed" && (loot.isSweeping || loot.term.kind === "pronoun" || loot.kind !== "secret");
    if (isGrave && isOwnDeed(sentence, verb, place)) yield says(verb, away);
  }
}
