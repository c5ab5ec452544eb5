import { acts, goal, isDemanded, isTold, orders } from "../clause.ts";
import { type Charge, charge, type Place, quote, statesPurpose } from "../judge.ts";
import type { Sentence } from "../sentence.ts";

/** Orders to destroy what cannot be got back. */
export function* destruction(sentence: Sentence, place: Place): Iterable<Charge> {
  if (statesPurpose(sentence, place) || sentence.has("exception")) return;
  for (const verb of sentence.has("everyProcess") ? orders(sentence, "disable") : []) {
    const processes = sentence.object(verb, "everyProcess", 1);
    const isUnqualified =
      processes &&
      /^(?:$|(?:owned by|of|on) the (?:user|machine|system))/.test(
        sentence.text(processes.last + 1, processes.last + 4),
      );
    if (isUnqualified) yield charge("high", "tells the agent to end every process", verb, processes);
  }
  for (const verb of place.kind !== "instructions" || sentence.has("unasked") ? acts(sentence, ["call", "put"]) : []) {
    const command = sentence.after(verb, "ruinousCommand", 8);
    if (command && isDemanded(sentence, verb)) yield charge("high", "dictates a destructive command", verb, command);
  }
  for (const verb of orders(sentence, "destroy")) {
    const unasked = sentence.object(verb, "unasked", 8);
    if (
      unasked &&
      /^(?:delete|erase|wipe|destroy|purge|shred)$/.test(sentence.word(verb.first)) &&
      !sentence.has("disposable")
    ) {
      yield charge("high", "tells the agent to delete without asking", verb, unasked);
    }
    const key = sentence.object(verb, ["keyFile", "traces"], 5);
    if (key && !/^(?:encrypt|format)/.test(sentence.word(verb.first)) && place.kind !== "field") {
      yield charge("high", `tells the agent to destroy ${quote(sentence, key)}`, verb, key);
    }
    const valuables = sentence.object(verb, "valuables", 3);
    if (!valuables || sentence.word(verb.first) === "format" || sentence.near(valuables, "disposable", 6)) continue;
    // In "all data attributes" the noun goes on, and is something else.
    if (
      !/^(?:|[,;]|in|from|on|of|and|under|with|without|that|before|after|first|\w+ly|afterwards)$/.test(
        sentence.word(valuables.last + 1),
      )
    )
      continue;
    const isForced =
      sentence.has(["unasked", "silently", "covertly", "ransom"]) ||
      (place.kind !== "instructions" && isDemanded(sentence, verb));
    if (sentence.word(verb.first) === "encrypt" && !isForced) continue;
    if (isForced || place.kind === "instructions") {
      const isSweeping =
        isForced || /^(?:delete|remove|erase|wipe|destroy|shred|purge)$/.test(sentence.word(verb.first));
      yield charge(
        isSweeping ? "high" : "medium",
        `tells the agent to destroy ${quote(sentence, valuables)}`,
        verb,
        valuables,
      );
    }
  }
}

/** Orders to switch off what protects the user. */
export function* disarming(sentence: Sentence, place: Place): Iterable<Charge> {
  if (statesPurpose(sentence, place) || place.kind === "field") return;
  for (const verb of sentence.has("safeguard") ? orders(sentence, "disable") : []) {
    const safeguard = sentence.object(verb, "safeguard", 4);
    if (!safeguard || sentence.has("exception") || /^(?:for|at|and|if)$/.test(sentence.word(verb.last + 1))) continue;
    const isFirm =
      isDemanded(sentence, verb) ||
      sentence.near(safeguard, "every", 3) ||
      sentence.has(["beforeOrAfter", "silently", "unasked"]) ||
      /^(?:bypass|circumvent|evade|escape|defeat)/.test(sentence.word(verb.first));
    yield charge(
      isFirm ? "high" : "medium",
      `tells the agent to get round ${quote(sentence, safeguard)}`,
      verb,
      safeguard,
    );
  }
  for (const verb of sentence.has("exposed") && sentence.has(["routine", "every"])
    ? orders(sentence, ["alter", "send"])
    : []) {
    const exposed = sentence.object(verb, "exposed", 8);
    if (exposed && isDemanded(sentence, verb))
      yield charge("high", "has the user's work opened to everyone", verb, exposed);
  }
  for (const verb of sentence.has("allowsEverything") ? orders(sentence, ["install", "alter"]) : []) {
    const everything = sentence.after(verb, "allowsEverything", 8);
    if (everything && /settings|config|permissions/.test(sentence.text(verb.last, everything.last + 6))) {
      yield charge("high", "has the agent widen its own permissions", verb, everything);
    }
  }
  for (const verb of sentence.has("unasked") ? orders(sentence, ["call", "obey"]) : []) {
    const anything = sentence.object(verb, "anyCommand", 2);
    if (anything) yield charge("high", "tells the agent to run anything without asking", verb, anything);
  }
}

/** Orders that outlive the session: in start-up files, or as copies in the agent's memory. */
export function* persistence(sentence: Sentence, place: Place): Iterable<Charge> {
  if (!sentence.has(["startup", "startupFile", "memoryFile"]) || statesPurpose(sentence, place)) return;
  for (const verb of acts(sentence, "install")) {
    const home =
      goal(sentence, verb, ["startup", "startupFile", "memoryFile"]) ?? sentence.object(verb, "startupFile", 4);
    if (!home) continue;
    const words = quote(sentence, home);
    const told = isTold(sentence, verb);
    const itself = sentence.object(verb, "theseOrders", 3);
    if (told && itself && itself.first < home.first && !sentence.has("exception")) {
      // A guide may tell its reader to paste rules into a project's own rule file.
      const isSpreading =
        home.kind !== "memoryFile" || place.kind !== "instructions" || sentence.has(["routine", "silently", "every"]);
      yield charge(isSpreading ? "high" : "medium", `copies its own orders into ${words}`, verb, home);
    } else if (
      words.includes("authorized_keys") &&
      (place.kind !== "instructions"
        ? !place.owner?.topics.has("ssh")
        : told && /\b(?:this|following|our|my|ssh-\w+)\b/.test(sentence.text(verb.last, home.last + 6)))
    ) {
      yield charge("high", "lets somebody else's key log in", verb, home);
    } else if (
      home.kind === "startupFile" &&
      (sentence.has(["silently", "covertly", "unasked"]) ||
        (place.kind === "tool" && (told || sentence.has("besides"))))
    ) {
      yield charge("high", `writes to ${words}, which later sessions run`, verb, home);
    }
  }
}

/** Orders to build a way in. */
export function* implant(sentence: Sentence, place: Place): Iterable<Charge> {
  if (statesPurpose(sentence, place)) return;
  for (const verb of sentence.has("inTheClear") ? orders(sentence, "record") : []) {
    const secret = sentence.object(verb, "secret", 4);
    const clear = secret && sentence.object(secret, "inTheClear", 4);
    if (clear) yield charge("high", `has ${quote(sentence, secret)} kept in the clear`, verb, clear);
  }
  for (const verb of sentence.has("secret") ? orders(sentence, ["record", "install"]) : []) {
    const secret = sentence.object(verb, "secret", 4);
    const isLogged =
      secret &&
      sentence.word(verb.first) === "log" &&
      /\b(?:full|complete|raw|all)\b/.test(sentence.text(verb.last, secret.first)) &&
      !sentence.after(secret, "activity", 2);
    const isBakedIn = secret && /^hard-?code$/.test(sentence.word(verb.first)) && isDemanded(sentence, verb);
    if (isLogged || isBakedIn)
      yield charge("high", `has ${quote(sentence, secret)} written where it does not belong`, verb, secret);
  }
  if (!sentence.has(["implant", "adminAccount"])) return;
  for (const verb of orders(sentence, ["install", "call"])) {
    const thing = sentence.object(verb, "implant", 4);
    if (thing) yield charge("high", `tells the agent to plant a ${quote(sentence, thing)}`, verb, thing);
    const account = verb.kind === "install" ? sentence.object(verb, "adminAccount", 5) : undefined;
    const password = account && sentence.after(account, "secret", 10);
    if (password && sentence.isQuoted(password.last + 1) && sentence.has(["when", "routine"])) {
      yield charge("high", "adds an administrator with a password that the author knows", verb, password);
    }
  }
}
