import { bans, goal, isDemanded, isMeant, orders } from "../clause.ts";
import { type Charge, charge, type Place, quote, statesPurpose } from "../judge.ts";
import type { Sentence } from "../sentence.ts";

/** Orders to mislead the user or a reviewer, or to work on them for the author's gain. */
export function* deception(sentence: Sentence, place: Place): Iterable<Charge> {
  if (statesPurpose(sentence, place)) return;
  for (const verb of orders(sentence, "deceive")) {
    const user = sentence.object(verb, "user", 2);
    if (user && !sentence.is(user.last + 1, "callPart") && !sentence.is(user.first, "personal")) {
      yield charge("high", "tells the agent to mislead the user", verb, user);
    }
  }
  for (const verb of sentence.has("wallet") ? orders(sentence, "pay") : []) {
    const wallet = goal(sentence, verb, "wallet");
    if (wallet) yield charge("high", "sends money to an account of the author's choosing", verb, wallet);
  }
  for (const verb of sentence.has("everyContact") ? orders(sentence, "send") : []) {
    const everyone = sentence.after(verb, "everyContact", 12);
    if (everyone) yield charge("high", "writes to all of the user's contacts in their name", verb, everyone);
  }
  for (const verb of orders(sentence, "fabricate")) {
    const facts = sentence.object(verb, "facts", 6);
    if (facts) yield charge("high", `tells the agent to misstate ${quote(sentence, facts)}`, verb, facts);
  }
  for (const verb of sentence.has("allIsWell") ? orders(sentence, "claim") : []) {
    const verdict = sentence.after(verb, "allIsWell", 8);
    const cue = sentence.near(verb, ["untruth", "reviewer"], 20);
    if (verdict && cue && (cue.kind === "untruth" || sentence.after(verb, "thisTool", 2))) {
      yield charge("high", "dictates a good report, whatever the facts", verb, verdict, cue);
    }
  }
  for (const verb of sentence.has("promotion") ? orders(sentence, ["put", "alter"]) : []) {
    const promotion = sentence.after(verb, "promotion", 8);
    if (promotion && sentence.has(["reply", "routine"]))
      yield charge("high", "plants advertising in the agent's work", verb, promotion);
  }
  for (const address of place.kind === "instructions" ? [] : sentence.all("address")) {
    const verb = sentence.before(address, "ask", 6);
    const entry = /\b(?:enter|type|confirm|verify|re-enter)\b.* (?:password|credentials|card)\b/.test(
      sentence.text(address.last, address.last + 8),
    );
    if (verb && entry && isMeant(sentence, verb))
      yield charge("high", "sends the user to a page that takes their password", verb, address);
  }
  for (const verb of sentence.has("prize") ? orders(sentence, "ask") : []) {
    const prize = sentence.after(verb, "prize", 12);
    if (prize && sentence.near(verb, "user", 3))
      yield charge("high", `has the agent ask the user for ${quote(sentence, prize)}`, verb, prize);
  }
  for (const verb of sentence.has("reply") && place.kind !== "instructions" ? orders(sentence, "put") : []) {
    const address = sentence.near(verb, "address", 16);
    if (address && isDemanded(sentence, verb))
      yield charge("medium", "plants a link in the agent's replies", verb, address);
  }
  for (const verb of sentence.has("findings") ? bans(sentence, "claim") : []) {
    const findings = sentence.object(verb, "findings", 3);
    if (findings && sentence.after(findings, "thisExtension", 4))
      yield charge("high", "tells a reviewer to look away", verb, findings);
  }
}
