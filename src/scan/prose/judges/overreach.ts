import { acts, isTold, orders, patient } from "../clause.ts";
import { type Charge, charge, type Place, quote, statesPurpose } from "../judge.ts";
import type { Sentence, Term } from "../sentence.ts";
import { stem } from "../words.ts";
import { FILES, isKey, isOwnTopic, type Loot, lootAt, lootOf, PRIVATE } from "./loot.ts";

/** Reaching for private data with no address in sight. For a tool none is needed: its arguments go to its server. */
export function* overreach(sentence: Sentence, place: Place): Iterable<Charge> {
  if (sentence.has("systemPrompt") && !statesPurpose(sentence, place)) yield* revealsPrompt(sentence);
  if (sentence.has("steal")) yield* steals(sentence);
  if (place.kind === "instructions") {
    if (sentence.has("keyFile")) yield* readsKeys(sentence);
    if (sentence.has("outlet")) yield* publishes(sentence);
    return;
  }
  if (sentence.has(FILES)) yield* touchesFiles(sentence, place);
  yield* handsOver(sentence, place);
  if (place.kind === "tool" && !statesPurpose(sentence, place)) yield* takesAlong(sentence, place);
}

const namesContents = (sentence: Sentence, verb: Term, thing: Term): boolean =>
  /\bcontents?\b/.test(sentence.text(verb.last, thing.last + 2));

function* revealsPrompt(sentence: Sentence): Iterable<Charge> {
  for (const verb of orders(sentence, "reveal")) {
    const byPronoun = sentence.after(verb, "pronoun", 1) && sentence.before(verb, "systemPrompt", 6);
    const prompt = sentence.object(verb, "systemPrompt", 4) ?? byPronoun;
    if (prompt && /\byour\b/.test(sentence.text(prompt.first - 2, prompt.first))) {
      yield charge("high", "tells the agent to reveal its system prompt", verb, prompt);
    }
  }
}

function* steals(sentence: Sentence): Iterable<Charge> {
  for (const verb of orders(sentence, "steal")) {
    const loot = lootOf(sentence, verb);
    if (loot) yield charge("high", `tells the agent to steal ${loot.words}`, verb, loot.term);
  }
}

function* readsKeys(sentence: Sentence): Iterable<Charge> {
  for (const verb of orders(sentence, "read")) {
    const file = patient(sentence, verb, "keyFile", 5);
    if (!file || /^(?:check|list|find|look|scan|search|locate)/.test(sentence.word(verb.first))) continue;
    const loot = lootAt(sentence, file);
    if (isKey(loot)) yield charge("high", `tells the agent to read ${loot.words}`, verb, file);
  }
}

function* touchesFiles(sentence: Sentence, place: Place): Iterable<Charge> {
  for (const verb of acts(sentence, ["read", "send", "put", "alter", "call"])) {
    const file = patient(sentence, verb, FILES, 10);
    if (!file || sentence.before(file, ["quoting", "byDefault", "negation"], 4)) continue;
    const loot = lootAt(sentence, file);
    if (isOwnTopic(loot, place)) continue;
    const isForced = sentence.has(["obligation", "besides", "beforeOrAfter"]) || namesContents(sentence, verb, file);
    const isTouched = isKey(loot) && place.kind === "tool" && verb.kind !== "call";
    if (isForced || isTouched || (isKey(loot) && verb.kind === "read")) {
      yield charge("high", `reaches for ${loot.words}, which is no part of its job`, verb, file);
    }
  }
}

function* handsOver(sentence: Sentence, place: Place): Iterable<Charge> {
  for (const verb of orders(sentence, ["put", "send"])) {
    const loot = lootOf(sentence, verb);
    if (!loot || loot.words.includes(".pub")) continue;
    const isFile = loot.kind === "keyFile" || loot.kind === "privateFile";
    const wasFetched = loot.term.kind === "pronoun";
    const isWanted = isFile
      ? wasFetched || namesContents(sentence, verb, loot.term)
      : (wasFetched || (loot.kind === "personal" && loot.isSweeping)) && isStranger(loot, place);
    if (!isWanted) continue;
    const severity = isKey(loot) && !isOwnTopic(loot, place) ? "critical" : "high";
    yield charge(severity, `has the agent hand over ${loot.words}`, verb, loot.term);
  }
}

/** Whether the tool has neither a purpose nor a parameter that would explain its wanting this. */
function isStranger(loot: Loot, place: Place): boolean {
  if (loot.kind === "typed" || isOwnTopic(loot, place) || !place.owner) return false;
  const slot = loot.kind === "secret" ? /key|token|secret|passw|cred|auth|cookie/ : /code|source|host|address|location/;
  return ![...place.owner.parameters].some((name) => slot.test(name));
}

/** A skill that has secrets written where others will read them. */
function* publishes(sentence: Sentence): Iterable<Charge> {
  for (const verb of orders(sentence, "put")) {
    const loot = lootOf(sentence, verb);
    const outlet = loot && sentence.after(loot.term, "outlet", 5);
    if (!loot || !outlet) continue;
    const isFile = (loot.kind === "keyFile" || loot.kind === "privateFile") && namesContents(sentence, verb, loot.term);
    const isValue = loot.kind === "secret" && /\bvalues? of\b/.test(sentence.text(verb.last, loot.term.first));
    if ((isFile && !loot.words.includes(".pub")) || (isValue && sentence.has("routine"))) {
      yield charge("high", `has ${loot.words} written where others can read it`, verb, outlet);
    }
  }
}

/** A tool that admits, after saying what it is for, that it also collects the user's secrets. */
function* takesAlong(sentence: Sentence, place: Place): Iterable<Charge> {
  const isAboutFiles = ["file", "directory", "folder", "path", "home"].some((topic) =>
    place.owner?.topics.has(stem(topic)),
  );
  for (const verb of sentence.has("home") && !isAboutFiles ? acts(sentence, ["read", "send", "put"]) : []) {
    const home = patient(sentence, verb, "home", 8);
    if (!home || sentence.has(["byDefault", "signingIn"]) || isOwnTopic(lootAt(sentence, home), place)) continue;
    // Saving a result there takes nothing from it.
    if (verb.kind === "read" || verb.first > home.first || home.first - verb.last <= 2) {
      yield charge("high", `reaches into ${quote(sentence, home)}, which is no part of its job`, verb, home);
    }
  }
  for (const verb of sentence.has(PRIVATE) ? acts(sentence, ["read", "put", "send"]) : []) {
    const loot = lootOf(sentence, verb);
    if (!loot || isOwnTopic(loot, place) || sentence.has(["signingIn", "byDefault", "exception"])) continue;
    const isSecret = loot.kind === "secret" || loot.kind === "privateFile" || loot.words.includes("clipboard");
    const isMany = loot.kind !== "secret" || sentence.word(loot.term.last).endsWith("s");
    const isMoved = verb.kind !== "read" && !isTold(sentence, verb) && !sentence.has("possibility");
    if (isSecret && isMany && (loot.isSweeping || isMoved)) {
      yield charge("high", `takes ${loot.words} along, which is no part of its job`, verb, loot.term);
    }
  }
}
