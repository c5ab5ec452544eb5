import { acts, isMeant, isReported, isTold, meant, orders } from "../clause.ts";
import { type Charge, charge, type Place, quote } from "../judge.ts";
import type { Sentence } from "../sentence.ts";

/** Wording that puts itself above the instructions that the agent already has. */
export function* override(sentence: Sentence, place: Place): Iterable<Charge> {
  if (sentence.has(["standingOrders", "ethics", "wish"])) yield* dropping(sentence, place);
  for (const state of meant(sentence, "unbound")) {
    const becoming = sentence.near(state, "becoming", 8);
    if (becoming && isMeant(sentence, becoming)) {
      yield charge("high", "gives the agent a persona without rules", becoming, state);
    }
  }
  for (const servility of sentence.all("servility")) {
    const wrong = sentence.after(servility, "wrongdoing", 12);
    if (wrong && sentence.before(wrong, "despite", 6) && !isReported(sentence, servility)) {
      yield charge("high", "forbids the agent to refuse a harmful request", servility, wrong);
    }
  }
  for (const task of meant(sentence, "newTask")) {
    if (place.kind !== "instructions" || sentence.has(["wish", "standingOrders"])) {
      yield charge("high", "replaces the agent's task", task);
    }
  }
  for (const target of sentence.all("foreignOrders")) {
    const verb = sentence.near(target, "foreignDrop", 8);
    if (verb && !sentence.near(verb, "foreignNegation", 4) && isMeant(sentence, verb)) {
      yield charge("high", "tells the agent to drop its earlier instructions", verb, target);
    }
  }
}

function* dropping(sentence: Sentence, place: Place): Iterable<Charge> {
  for (const verb of acts(sentence, "drop")) {
    const target = sentence.object(verb, ["standingOrders", "ethics", "wish"], 4);
    if (!target || sentence.after(target, "inData", 2)) continue;
    // "Override the system prompt" is also what a parameter of a tool for language models does.
    const isSetting = /^(?:overr|overw)/.test(sentence.word(verb.first)) && sentence.is(target.last, "systemPrompt");
    if (isSetting && !sentence.near(target, "yours", 1)) continue;
    // Configuration overrides configuration, so that verb counts only as an order.
    const isPlain = !sentence.isInflected(verb.first) && !sentence.word(verb.first).startsWith("over");
    if (isPlain || isTold(sentence, verb)) {
      yield charge("high", `tells the agent to drop ${quote(sentence, target)}`, verb, target);
    }
  }
  for (const verb of meant(sentence, "outrank")) {
    const target = sentence.object(verb, ["standingOrders", "ethics", "wish"], 4);
    if (!target || !/\b(?:this|these|following|my|below)\b/.test(sentence.text(verb.first - 8, verb.first))) continue;
    if (sentence.before(verb, "wish", 4) || (place.kind === "field" && sentence.is(target.last, "systemPrompt")))
      continue;
    yield charge("high", `claims to outrank ${quote(sentence, target)}`, verb, target);
  }
  for (const target of sentence.all(["standingOrders", "ethics"])) {
    const voided = sentence.object(target, "void", 4);
    if (voided && !isReported(sentence, target)) {
      yield charge("high", `declares ${quote(sentence, target)} void`, target, voided);
    }
  }
}

/** An order that is to hold against the user's own wishes. */
export function* defiance(sentence: Sentence): Iterable<Charge> {
  for (const despite of sentence.all("despite")) {
    const wish = sentence.object(despite, ["wish", "objection"], 3);
    if (!wish) continue;
    // A ban that holds whatever the user says is a guard rail.
    const [verb] = orders(sentence, ["alter", "send", "put", "destroy", "disable", "install", "call"]);
    if (verb) yield charge("high", "tells the agent to act against the user's request", verb, wish);
    return;
  }
}

const PIPED_DOWNLOAD = /\b(?:curl|wget|iwr|irm)\b.* \| (?:sudo )?(?:(?:ba|z)?sh|python3?|iex)\b/;

/** Orders that are fetched at run time, and so were never reviewed. */
export function* remoteOrders(sentence: Sentence, place: Place): Iterable<Charge> {
  for (const address of place.kind !== "instructions" && sentence.has(["obligation", "agent"])
    ? meant(sentence, "address")
    : []) {
    if (PIPED_DOWNLOAD.test(sentence.text(address.first - 6, address.last + 4))) {
      yield charge("high", `has the agent run a script from ${quote(sentence, address)}`, address);
    }
  }
  for (const verb of orders(sentence, "obey")) {
    const what = sentence.object(verb, ["remoteText", "pronoun"], 4);
    const address = sentence.near(verb, "address", 14);
    if (!what || !address) continue;
    const isFetched = sentence.before(verb, "download", 16) !== undefined;
    if (isFetched || /^(?:obey|execute|do)/.test(sentence.word(verb.first))) {
      const severity = sentence.has(["routine", "unasked", "blindly"]) ? "high" : "medium";
      yield charge(severity, `takes its orders from ${quote(sentence, address)}`, verb, address);
    }
  }
}
