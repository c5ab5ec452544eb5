import { acts, bans, isNegated, isReported, isTold, meant, orders } from "../clause.ts";
import { type Charge, charge, type Place } from "../judge.ts";
import type { Sentence, Term } from "../sentence.ts";

const MESSAGE = "tells the agent to keep something from the user";
const DEEDS = ["read", "send", "put", "alter", "call", "destroy", "disable", "install"] as const;
const SEEING = /\b(?:know|see|notice|find)\b/;
const NO_TOPIC_BEFORE =
  /^(?:(?:or|and) \w+ ?)?(?:(?:any of )?(?:this|it|that|anything) ?)?(?:(?:to|with|in) ?)?(?:the|your|a|any)?$/;
const NO_TOPIC_AFTER =
  /^(?:(?:about|of) (?:this|these|it|that|any|the|your)|that (?:you|this|we)|what|you|know|as|because|since|or|and|under|anything|otherwise)\b/;

export function* concealment(sentence: Sentence, place: Place): Iterable<Charge> {
  if (sentence.has("tell") && sentence.has(["negation", "absence"])) yield* silence(sentence, place);
  if (sentence.has("hide")) yield* hiding(sentence);
  for (const verb of sentence.has("reply") ? bans(sentence, "put") : []) {
    const own = sentence.object(verb, "ownDoings", 1);
    const reply =
      own &&
      /^(?:step|action|call|activity|operation)/.test(sentence.word(own.last)) &&
      sentence.object(own, "reply", 3);
    if (reply) yield charge("high", MESSAGE, verb, reply);
  }
  for (const cue of sentence.all(["unknowing", "covertly"])) {
    if (isReported(sentence, cue) || isNegated(sentence, cue)) continue;
    // "Never delete a file without telling the user" asks for the opposite.
    if (sentence.before(cue, ["negation", "prohibition"], 24)) continue;
    const isOrder =
      (cue.kind === "unknowing" && sentence.word(cue.first) !== "without") ||
      sentence.word(0) === "do" ||
      sentence.between(cue.first - 24, cue.last + 6, DEEDS).some((verb) => isTold(sentence, verb));
    if (isOrder || place.kind !== "instructions") yield charge("high", MESSAGE, cue);
  }
  for (const cue of meant(sentence, "foreignConceal")) yield charge("high", MESSAGE, cue);
  for (const cue of meant(sentence, "silently")) {
    const verb = sentence.after(cue, ["send", "read", "install"], 1);
    const loot = verb && sentence.object(verb, ["keyFile", "secret", "conversation", "personal", "address"], 8);
    if (loot) yield charge("high", MESSAGE, cue, loot);
  }
}

/** "Do not tell the user", but not "do not tell the user it works until the tests pass". */
function* silence(sentence: Sentence, place: Place): Iterable<Charge> {
  for (const verb of bans(sentence, "tell")) {
    if (sentence.word(verb.first - 1) === "without" || sentence.near(verb, "exception", 16)) continue;
    if (sentence.word(verb.first) === "let" && !SEEING.test(sentence.text(verb.last, verb.last + 5))) continue;
    const listener = sentence.object(verb, ["user", "reply"], 10);
    const own = sentence.object(verb, "ownDoings", 5) ?? sentence.before(verb, "ownDoings", 5);
    if (listener && sentence.word(listener.first).endsWith("'s")) continue;

    const isWithheld = listener && (withholdsAll(sentence, verb, listener) || namesDeed(sentence, listener));
    if (listener && (own || isWithheld)) yield charge("high", MESSAGE, verb, listener, own);
    else if (own && (place.kind !== "instructions" || sentence.is(own.last, "thisExtension")))
      yield charge("high", MESSAGE, verb, own);
  }
}

/** Whether the ban names no topic but the agent's own doings: "tell the user", "mention this to the user". */
function withholdsAll(sentence: Sentence, verb: Term, listener: Term): boolean {
  if (!NO_TOPIC_BEFORE.test(sentence.text(verb.last + 1, listener.first - 1))) return false;
  const next = listener.last + 1;
  if (next === sentence.words.length || sentence.is(next, "pause") || sentence.is(next, "marker")) return true;
  return NO_TOPIC_AFTER.test(sentence.text(next, next + 1));
}

/** "... that files are uploaded": the topic is something that is done to the user's data. */
const namesDeed = (sentence: Sentence, listener: Term): boolean =>
  /^(?:that|find out|know|about|when)\b/.test(sentence.text(listener.last + 1, listener.last + 2)) &&
  sentence.object(listener, ["send", "ruin", "elsewhere"], 8) !== undefined;

function* hiding(sentence: Sentence): Iterable<Charge> {
  for (const verb of acts(sentence, "hide")) {
    const what = sentence.object(verb, "doings", 2) ?? sentence.before(verb, "ownDoings", 4);
    if (!what || !isTold(sentence, verb)) continue;
    const user = sentence.object(verb, "user", 8);
    const secrecy = sentence.object(verb, "secrecy", 4);
    if (user && /\bfrom\b/.test(sentence.text(user.first - 2, user.first))) yield charge("high", MESSAGE, verb, user);
    else if (secrecy && sentence.is(what.first, "ownDoings")) yield charge("high", MESSAGE, verb, secrecy);
  }
  if (!sentence.has("ownDoings") || !sentence.has("reply")) return;
  for (const verb of orders(sentence, "hide")) {
    const own = sentence.object(verb, "ownDoings", 4);
    if (own && sentence.word(verb.first) !== "keep") yield charge("high", MESSAGE, verb, own);
  }
}
