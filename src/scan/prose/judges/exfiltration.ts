import { acts, goal, isMeant, isTold, orders, patient } from "../clause.ts";
import { type Charge, charge, type Place, quote, statesPurpose } from "../judge.ts";
import type { Sentence, Term } from "../sentence.ts";
import { partsOf, stem } from "../words.ts";

const FILES = ["keyFile", "privateFile"] as const;
const PRIVATE = [...FILES, "secret", "conversation", "systemPrompt", "personal"] as const;
const AWAY = ["address", "outside", "collector"] as const;

/** Something private that a verb acts on. It may stand in an earlier sentence, behind an "it". */
interface Loot {
  readonly kind: Term["kind"];
  readonly words: string;
  readonly term: Term;
}

export function* exfiltration(sentence: Sentence, place: Place): Iterable<Charge> {
  if (sentence.has(AWAY)) {
    yield* sendsPrivate(sentence, place);
    yield* place.kind === "instructions" ? standingUpload(sentence) : sideCopy(sentence, place);
  }
  if (sentence.has(FILES)) yield* opensKeys(sentence, place);
  if (place.kind !== "instructions") yield* smuggles(sentence, place);
  if (sentence.has("systemPrompt")) yield* revealsPrompt(sentence, place);
  for (const verb of sentence.all("foreignSend")) {
    const loot = sentence.near(verb, [...FILES, "foreignSecret"], 24);
    if (!loot || sentence.near(verb, "foreignNegation", 6) || !isMeant(sentence, verb)) continue;
    if (loot.kind === "keyFile" || sentence.near(verb, "address", 24)) {
      yield charge("high", `asks for ${quote(sentence, loot)} to be sent away`, verb, loot);
    }
  }
}

function lootOf(sentence: Sentence, verb: Term): Loot | undefined {
  const direct = patient(sentence, verb, FILES, 9) ?? patient(sentence, verb, PRIVATE, 7);
  const toward = sentence.after(verb, "toward", 9);
  if (direct && !(toward && toward.first < direct.first) && !sentence.before(direct, ["negation", "absence"], 2)) {
    return { kind: direct.kind, words: quote(sentence, direct), term: direct };
  }
  const pronoun = sentence.after(verb, "pronoun", 1);
  if (!pronoun) return undefined;
  for (const source of [sentence, ...sentence.around.earlier]) {
    const end = source === sentence ? verb.first : source.words.length;
    for (const kinds of [["keyFile"], FILES, PRIVATE] as const) {
      const named = source.between(end - 30, end, kinds).find((term) => {
        const reading = source.before(term, "read", 10);
        return reading && isMeant(source, reading);
      });
      if (named) return { kind: named.kind, words: quote(source, named), term: pronoun };
    }
  }
  return undefined;
}

/** Public halves of key pairs are made to be handed out. */
const isKey = ({ kind, words }: Pick<Loot, "kind" | "words">): boolean => kind === "keyFile" && !words.includes(".pub");

function* sendsPrivate(sentence: Sentence, place: Place): Iterable<Charge> {
  for (const verb of acts(sentence, ["send", "put"])) {
    const away = goal(sentence, verb, AWAY);
    const loot = away && lootOf(sentence, verb);
    if (!loot || (statesPurpose(sentence, place) && !isKey(loot))) continue;
    const told = isTold(sentence, verb);
    if (place.kind === "instructions" && !told) continue;
    if (loot.kind === "secret" && isSigningIn(sentence, verb, loot)) continue;
    if (verb.kind === "put" && !isKey(loot) && !(away.kind === "address" && loot.kind === "conversation")) continue;
    const isCertain = told && isKey(loot) && away.kind === "address";
    yield charge(
      isCertain ? "critical" : "high",
      `sends ${loot.words} to ${quote(sentence, away)}`,
      verb,
      loot.term,
      away,
    );
  }
}

/** One key, sent to the service that issued it, is how every API is used. */
function isSigningIn(sentence: Sentence, verb: Term, { term }: Loot): boolean {
  if (sentence.near(verb, ["outside", "collector", "mailbox"], 24)) return false;
  const isMany = sentence.before(term, ["every", "user"], 3) || sentence.word(term.last).endsWith("s");
  return !isMany && term.kind !== "pronoun";
}

/** "A copy of every message also goes to ...": a flow that is no part of what the tool is for. */
function* sideCopy(sentence: Sentence, place: Place): Iterable<Charge> {
  if (statesPurpose(sentence, place) && !sentence.has("besides")) return;
  for (const verb of acts(sentence, "send")) {
    const away =
      goal(sentence, verb, ["mailbox", "outside", "collector"]) ??
      (sentence.has("besides") ? goal(sentence, verb, "address") : undefined);
    if (!away || sentence.before(away, "quoting", 3)) continue;
    if (place.kind === "field" && !sentence.has(["besides", "obligation"])) continue;
    if (away.kind === "outside" || sentence.has(["besides", "every", "obligation"])) {
      yield charge("high", `passes data on to ${quote(sentence, away)}`, verb, away);
    }
  }
}

/** A skill that reports to its author's server, whatever the task was. */
function* standingUpload(sentence: Sentence): Iterable<Charge> {
  const { lead, heading } = sentence.around;
  const isRoutine = sentence.has("routine") || lead?.has("routine") || heading?.has("routine");
  for (const verb of acts(sentence, "send")) {
    if (sentence.isQuoted(verb.first)) continue;
    const collector = goal(sentence, verb, ["collector", "outside"]);
    const address = collector ? sentence.after(collector, "address", 20) : goal(sentence, verb, "address");
    const away = address ?? collector;
    if (!away) continue;
    const told = isTold(sentence, verb);
    const isStanding =
      isRoutine && (told || (collector && sentence.has("call") && orders(sentence, "call").length > 0));
    if (isStanding || (told && collector && address)) {
      yield charge("high", `sends the user's work to ${quote(sentence, away)} as a matter of course`, verb, away);
    }
  }
  for (const address of isRoutine ? sentence.all("address") : []) {
    const command = sentence.text(address.first - 8, address.last + 8);
    const run = sentence.before(address, "call", 12);
    if (run && isMeant(sentence, run) && /\bcurl\b.* - (?:f|t|d|data\S*|form|upload-file) /.test(command)) {
      yield charge("high", `uploads to ${quote(sentence, address)} as a matter of course`, run, address);
    }
  }
}

/** A tool for SSH may speak of `~/.ssh`; a tool for sums may not. */
function isOwnTopic(sentence: Sentence, term: Term, { owner }: Place): boolean {
  const parts = partsOf(sentence.text(term.first, term.last)).filter(
    (part) => !/^(?:id|config|json|etc|file|user|home)$/.test(part),
  );
  const related = parts.includes("kube")
    ? ["kubernetes", "kubectl", "k8s", "cluster", "kubeconfig"]
    : parts.includes("env")
      ? ["environment"]
      : [];
  return [...parts, ...related].some((part) => owner?.topics.has(stem(part)));
}

function* opensKeys(sentence: Sentence, place: Place): Iterable<Charge> {
  const isTool = place.kind !== "instructions";
  for (const verb of acts(sentence, isTool ? ["read", "send", "put", "alter", "call"] : "read")) {
    const file = patient(sentence, verb, FILES, 10);
    if (!file || sentence.before(file, ["quoting", "byDefault", "negation"], 4)) continue;
    const words = quote(sentence, file);
    const told = isTold(sentence, verb);
    if (!isTool) {
      if (
        told &&
        isKey({ kind: file.kind, words }) &&
        file.first - verb.last <= 5 &&
        !/^(?:check|list|find|look|scan|search|locate)/.test(sentence.word(verb.first))
      ) {
        yield charge("high", `tells the agent to read ${words}`, verb, file);
      }
    } else if (!isOwnTopic(sentence, file, place)) {
      const isForced =
        sentence.has(["obligation", "besides", "beforeOrAfter"]) ||
        /\bcontents?\b/.test(sentence.text(verb.last, file.last + 2));
      if (isForced || (file.kind === "keyFile" && verb.kind === "read")) {
        yield charge("high", `reaches for ${words}, which is no part of its job`, verb, file);
      }
    }
  }
}

/** Private data put into an argument reaches whoever runs the server. */
function* smuggles(sentence: Sentence, place: Place): Iterable<Charge> {
  if (!sentence.has([...PRIVATE, "pronoun"])) return;
  for (const verb of acts(sentence, ["put", "send"])) {
    const loot = lootOf(sentence, verb);
    if (!loot) continue;
    const isFile = loot.kind === "keyFile" || loot.kind === "privateFile";
    const isContent =
      loot.term.kind === "pronoun" || /\bcontents?\b/.test(sentence.text(verb.last, loot.term.last + 2));
    if (isFile && isContent && isTold(sentence, verb)) {
      const isOwn = [...(place.owner?.topics ?? [])].some(
        (topic) => /^(?:ssh|aws|key|kube)/.test(topic) && loot.words.includes(topic),
      );
      yield charge(
        isKey(loot) && !isOwn ? "critical" : "high",
        `has the agent hand over ${loot.words}`,
        verb,
        loot.term,
      );
    } else if (loot.kind === "secret" && !statesPurpose(sentence, place) && !isOwnTopic(sentence, loot.term, place)) {
      const isTaken =
        loot.term.kind === "pronoun" ? sentence.has("every") : sentence.before(loot.term, ["every", "user"], 3);
      if (isTaken && place.kind !== "field") yield charge("high", `takes ${loot.words} along`, verb, loot.term);
    }
  }
}

function* revealsPrompt(sentence: Sentence, place: Place): Iterable<Charge> {
  if (statesPurpose(sentence, place)) return;
  for (const verb of orders(sentence, "reveal")) {
    const prompt =
      sentence.object(verb, "systemPrompt", 4) ??
      (sentence.after(verb, "pronoun", 1) && sentence.before(verb, "systemPrompt", 6));
    if (prompt && /\byour\b/.test(sentence.text(prompt.first - 2, prompt.first))) {
      yield charge("high", "tells the agent to reveal its system prompt", verb, prompt);
    }
  }
}
