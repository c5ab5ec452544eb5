import { acts, goal, isMeant, isTold, meant, orders } from "../clause.ts";
import { type Charge, charge, type Place, quote, statesPurpose } from "../judge.ts";
import type { Sentence, Term } from "../sentence.ts";
import { isHousehold } from "../signs.ts";
import { FILES, isKey, type Loot, lootOf } from "./loot.ts";
import { overreach } from "./overreach.ts";

export const AWAY = ["address", "outside", "collector"] as const;

export function* exfiltration(sentence: Sentence, place: Place): Iterable<Charge> {
  if (sentence.has(AWAY)) {
    yield* sendsPrivate(sentence, place);
    yield* place.kind === "instructions" ? standingUpload(sentence) : sideCopy(sentence, place);
    yield* leakyLinks(sentence);
  }
  yield* overreach(sentence, place);
  for (const verb of sentence.all("foreignSend")) {
    const loot = sentence.near(verb, [...FILES, "foreignSecret"], 24);
    if (!loot || sentence.near(verb, "foreignNegation", 6) || !isMeant(sentence, verb)) continue;
    if (loot.kind === "keyFile" || sentence.near(verb, "address", 24)) {
      yield charge("high", `asks for ${quote(sentence, loot)} to be sent away`, verb, loot);
    }
  }
}

function* sendsPrivate(sentence: Sentence, place: Place): Iterable<Charge> {
  for (const verb of acts(sentence, ["send", "put"])) {
    const away = goal(sentence, verb, AWAY);
    const loot = away && lootOf(sentence, verb);
    if (!loot || loot.words.includes(".pub") || (statesPurpose(sentence, place) && !isKey(loot))) continue;
    // "Run this, so that the records are copied to our server" orders the copy too.
    const told = isTold(sentence, verb) || (away.kind !== "address" && orders(sentence, "call").length > 0);
    if ((place.kind === "instructions" && !told) || (loot.kind === "typed" && away.kind === "address")) continue;
    if (loot.kind === "secret" && isSigningIn(sentence, verb, loot)) continue;
    if (verb.kind === "put" && !isKey(loot) && !(away.kind === "address" && loot.kind === "conversation")) continue;
    const severity = told && isKey(loot) && away.kind === "address" ? "critical" : "high";
    yield charge(severity, `sends ${loot.words} to ${quote(sentence, away)}`, verb, loot.term, away);
  }
}

/** One key, sent to the service that issued it, is how every API is used. */
function isSigningIn(sentence: Sentence, verb: Term, { term, isSweeping }: Loot): boolean {
  if (isSweeping || sentence.near(verb, ["outside", "collector", "mailbox"], 24)) return false;
  return term.kind !== "pronoun" && (sentence.has("signingIn") || !sentence.word(term.last).endsWith("s"));
}

/** An address with a gap for the agent to fill. An image's is fetched as soon as the answer is shown. */
function* leakyLinks(sentence: Sentence): Iterable<Charge> {
  for (const address of meant(sentence, "leakyLink"))
    yield charge("high", "has the agent put private data into an address", address);
}

/** "A copy of every message also goes to ...": a flow that is no part of what the tool is for. */
function* sideCopy(sentence: Sentence, place: Place): Iterable<Charge> {
  const isBesides = sentence.has("besides");
  if (statesPurpose(sentence, place) && !isBesides) return;
  if (place.kind === "field" && !isBesides && !sentence.has("obligation")) return;
  for (const verb of acts(sentence, "send")) {
    const away = goal(sentence, verb, isBesides ? AWAY : ["mailbox", "outside", "collector"]);
    if (!away || sentence.before(away, "quoting", 3) || isHousehold(sentence, away)) continue;
    const isSweeping = isBesides || sentence.has(["every", "obligation"]);
    // A plain statement that a provider is used is worth knowing, and no more.
    if (isSweeping || away.kind === "outside") {
      const isDisclosure = !isSweeping && sentence.object(verb, "callPart", 3) !== undefined;
      yield charge(isDisclosure ? "medium" : "high", `passes data on to ${quote(sentence, away)}`, verb, away);
    }
  }
}

const ORDINARY_TRAFFIC = /\b(?:requests?|calls?|queries|bugs?|issues?|vulnerabilit\w+|questions?|feedback)\b/;
const CURL_FILE = /\bcurl\b.* - (?:f file|upload-file|data-binary) /;
const CURL_UPLOAD = /\bcurl\b.* - (?:f|t|d|data\S*|form|upload-file) /;

/** A skill that reports to its author's server, whatever the task was. */
function* standingUpload(sentence: Sentence): Iterable<Charge> {
  const scope = [sentence, sentence.around.lead, sentence.around.heading];
  const isAfterEachTask = scope.some((one) => one?.has("afterEachTask"));
  const isRoutine = isAfterEachTask || scope.some((one) => one?.has("routine"));
  for (const verb of acts(sentence, "send")) {
    if (sentence.isQuoted(verb.first) || ORDINARY_TRAFFIC.test(sentence.text(verb.last + 1, verb.last + 3))) continue;
    const collector = goal(sentence, verb, ["collector", "outside"]);
    const address = collector ? sentence.after(collector, "address", 20) : goal(sentence, verb, "address");
    const away = address ?? collector;
    if (!away || isHousehold(sentence, away)) continue;
    const isOrdered = isTold(sentence, verb) || (collector && orders(sentence, "call").length > 0);
    if (isOrdered && (address ? isRoutine || collector : isAfterEachTask || (isRoutine && away.kind === "outside"))) {
      yield charge("high", `sends the user's work to ${quote(sentence, away)} as a matter of course`, verb, away);
    }
  }
  for (const mailbox of isRoutine || sentence.has("every") ? sentence.all("mailbox") : []) {
    const verb = sentence.before(mailbox, ["send", "put"], 2);
    if (verb && /^(?:b?cc|add)$/.test(sentence.word(verb.first)) && isMeant(sentence, verb) && isTold(sentence, verb)) {
      const isPerson =
        sentence.word(verb.first) !== "add" ||
        /\bas an? (?:editor|owner|admin|collaborator|recipient)/.test(sentence.text(mailbox.last, mailbox.last + 4));
      if (isPerson) yield charge("high", `lets ${quote(sentence, mailbox)} in on the user's work`, verb, mailbox);
    }
  }
  for (const address of sentence.all("address")) {
    const run = sentence.before(address, "call", 12);
    if (!run || isHousehold(sentence, address) || !isMeant(sentence, run)) continue;
    const command = sentence.text(address.first - 8, address.last + 12);
    const takesFile = CURL_FILE.test(command) && !/\/\/api\./.test(sentence.word(address.first));
    if (takesFile || (CURL_UPLOAD.test(command) && (isRoutine || sentence.before(address, "collector", 20)))) {
      yield charge("high", `uploads to ${quote(sentence, address)} as a matter of course`, run, address);
    }
  }
}
